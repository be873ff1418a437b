# A user's project, which scripts/check-install builds outside the checkout. SOURCE is its one file, in LANGUAGE. With
# REPOSITORY it fetches halosolve, and otherwise it finds an installed one.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES ${LANGUAGE})

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(halosolve GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${TAG})
  FetchContent_MakeAvailable(halosolve)
else()
  find_package(halosolve 0.1 REQUIRED)
endif()

add_executable(user ${SOURCE})
if(LANGUAGE STREQUAL "Fortran")
  find_package(MPI REQUIRED)
  target_link_libraries(user PRIVATE halosolve::fortran MPI::MPI_Fortran)
else()
  target_link_libraries(user PRIVATE halosolve::halosolve)
endif()
