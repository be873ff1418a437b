cmake_minimum_required(VERSION 3.22)
project(halosolve VERSION 0.1.0 LANGUAGES C CXX)

set(HALOSOLVE_CUDA AUTO CACHE STRING "Build the GPU path: ON, OFF, or AUTO for wherever nvcc is found")
option(HALOSOLVE_WERROR "Treat warnings as errors" OFF)
option(HALOSOLVE_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(HALOSOLVE_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/compilers.cmake)
include(cmake/dependencies.cmake)

# In order: each folder includes only those before it.
set(folders storage kernels halo distribution solvers io replay)

# Headers lie beside their sources, and are included as <halosolve/folder/name.hpp>.
set(include_root ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${include_root}/halosolve)
foreach(entry ${folders} halosolve.hpp)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${entry} ${include_root}/halosolve/${entry} SYMBOLIC)
endforeach()

add_library(halosolve SHARED)
add_library(halosolve::halosolve ALIAS halosolve)
halosolve_add_sources(halosolve ${folders})
include(cmake/profiles.cmake)
target_compile_features(halosolve PUBLIC cxx_std_20)
target_include_directories(halosolve PUBLIC $<BUILD_INTERFACE:${include_root}>)
target_compile_definitions(halosolve
  PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX
  PRIVATE HALOSOLVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(halosolve
  PUBLIC MPI::MPI_C halosolve_openmp
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json hdf5::hdf5 ZLIB::ZLIB FastFloat::fast_float Eigen3::Eigen)
if(with_cuda)
  target_compile_definitions(halosolve PUBLIC HALOSOLVE_CUDA)
  target_compile_options(halosolve PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  target_link_libraries(halosolve PUBLIC CUDA::cudart PRIVATE CUDA::cublas)
endif()

add_subdirectory(cli)
if(HALOSOLVE_TESTS)
  enable_testing()
  include(cmake/testing.cmake)
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(HALOSOLVE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
