cmake_minimum_required(VERSION 3.22)
project(halosolve VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Sparse linear solvers for GPUs and CPUs under MPI")

set(HALOSOLVE_CUDA AUTO CACHE STRING "Build the GPU path: ON, OFF, or AUTO for wherever nvcc is found")
set(where_found OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(where_found AUTO)
endif()
set(HALOSOLVE_FORTRAN ${where_found} CACHE STRING "Build the Fortran module: ON, OFF or AUTO")
set(HALOSOLVE_PETSC ${where_found} CACHE STRING "Build the PETSc plug-in: ON, OFF or AUTO")
option(HALOSOLVE_PROGRAM "Build the command line" ${PROJECT_IS_TOP_LEVEL})
option(HALOSOLVE_WERROR "Treat warnings as errors" OFF)
option(HALOSOLVE_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HALOSOLVE_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/compilers.cmake)
include(cmake/dependencies.cmake)
include(cmake/optional_parts.cmake)

# Installed files find each other wherever the prefix is, and the dependencies where they were at build time.
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
list(PREPEND CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# A wheel cannot hold the links that versions need.
set(library_versions)
if(NOT SKBUILD)
  set(library_versions VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()

# In order: each folder includes only those before it.
set(folders storage kernels halo distribution solvers io replay)

# Headers lie beside their sources, and are included as <halosolve/folder/name.hpp>.
set(include_root ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_root}/halosolve)
foreach(entry ${folders} halosolve.hpp)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${include_root}/halosolve/${entry} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/bindings/c/halosolve.h ${include_root}/halosolve/halosolve.h SYMBOLIC)

add_library(halosolve SHARED)
add_library(halosolve::halosolve ALIAS halosolve)
halosolve_add_sources(halosolve ${folders} bindings/c)
include(cmake/profiles.cmake)
target_compile_features(halosolve PUBLIC cxx_std_20)
set_target_properties(halosolve PROPERTIES EXPORT_NAME halosolve ${library_versions})
target_include_directories(halosolve PUBLIC
  $<BUILD_INTERFACE:${include_root}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(public_definitions OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# Once installed, halosolveConfig.cmake adds the MPI and CUDA that suit the user's languages.
target_link_libraries(halosolve
  PUBLIC $<BUILD_INTERFACE:MPI::MPI_C> halosolve_openmp
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json HDF5::HDF5 ZLIB::ZLIB FastFloat::fast_float Eigen3::Eigen
          halosolve_metis Threads::Threads ${CMAKE_DL_LIBS})
if(with_cuda)
  list(APPEND public_definitions HALOSOLVE_CUDA)
  target_compile_options(halosolve PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  target_link_libraries(halosolve PUBLIC $<BUILD_INTERFACE:CUDA::cudart> PRIVATE CUDA::cublas)
endif()
target_compile_definitions(halosolve PUBLIC ${public_definitions} PRIVATE HALOSOLVE_VERSION="${PROJECT_VERSION}")

add_subdirectory(bindings)
if(HALOSOLVE_PROGRAM OR HALOSOLVE_TESTS)
  add_subdirectory(cli)
endif()
include(cmake/install.cmake)
if(HALOSOLVE_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(HALOSOLVE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
