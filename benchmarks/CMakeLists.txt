find_package(CLI11 REQUIRED)

file(GLOB operations CONFIGURE_DEPENDS operations*.cpp)
add_executable(bench_operations)
halosolve_add_files(bench_operations ${operations})
target_link_libraries(bench_operations PRIVATE halosolve fmt::fmt CLI11::CLI11 $<$<BOOL:${with_cuda}>:CUDA::cublas>)

add_executable(bench_methods methods.cpp)
target_link_libraries(bench_methods PRIVATE halosolve fmt::fmt)

add_executable(bench_multigrid multigrid.cpp)
target_link_libraries(bench_multigrid PRIVATE halosolve fmt::fmt CLI11::CLI11)

add_executable(bench_ranks ranks.cpp)
target_link_libraries(bench_ranks PRIVATE halosolve fmt::fmt CLI11::CLI11)

# Each of the two programs adds its peer to these.
add_library(bench_features OBJECT features/features.cpp features/inputs.cpp)
target_link_libraries(bench_features PUBLIC halosolve fmt::fmt PRIVATE CLI11::CLI11 Eigen3::Eigen)

if(with_cuda)
  add_library(bench_cusparse OBJECT ../cli/cusparse_product.cuda.cpp)
  target_include_directories(bench_cusparse PUBLIC ../cli)
  target_link_libraries(bench_cusparse PUBLIC halosolve CUDA::cusparse)
  add_executable(bench_features_gpu features/peer_cusparse.cuda.cpp)
  target_link_libraries(bench_features_gpu PRIVATE bench_features bench_cusparse)
  add_executable(bench_gpu gpu_suite.cuda.cpp)
  target_link_libraries(bench_gpu PRIVATE bench_cusparse fmt::fmt CLI11::CLI11 CUDA::cublas)
endif()

# The scripts in interfaces/ load this.
add_library(bench_interfaces MODULE interfaces/drivers.cpp)
target_link_libraries(bench_interfaces PRIVATE halosolve)
if(with_fortran)
  target_sources(bench_interfaces PRIVATE interfaces/fortran_driver.f90)
  target_compile_definitions(bench_interfaces PRIVATE WITH_FORTRAN)
  target_link_libraries(bench_interfaces PRIVATE halosolve::fortran)
endif()

if(with_petsc)
  target_compile_definitions(bench_interfaces PRIVATE WITH_PETSC PETSC_PLUGIN="$<TARGET_FILE:halosolve_petsc>")
  target_link_libraries(bench_interfaces PRIVATE PkgConfig::PETSC)
  add_executable(bench_features_cpu features/peer_petsc.cpp)
  target_link_libraries(bench_features_cpu PRIVATE bench_features PkgConfig::PETSC)
  add_executable(bench_multigrid_cpu multigrid_petsc.cpp)
  target_link_libraries(bench_multigrid_cpu PRIVATE halosolve fmt::fmt PkgConfig::PETSC)
else()
  message(STATUS "halosolve: no PETSc, so no bench_features_cpu or bench_multigrid_cpu")
endif()

# What scripts/bench runs.
get_directory_property(programs BUILDSYSTEM_TARGETS)
add_custom_target(benchmarks)
add_dependencies(benchmarks ${programs} halosolve_cli)
