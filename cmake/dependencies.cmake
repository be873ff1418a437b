# The libraries that halosolve itself needs. scripts/install-dependencies installs them on Debian and Ubuntu.

find_package(MPI REQUIRED COMPONENTS C)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL)  # the second is HDF5 2's name
  message(FATAL_ERROR "halosolve needs parallel HDF5 (libhdf5-openmpi-dev), and found a serial one.")
endif()
# HDF5 2 gave this function another argument.
set_source_files_properties(io/hdf5/soundness.cpp PROPERTIES COMPILE_DEFINITIONS H5Dread_chunk_vers=1)

find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)
add_library(halosolve_metis UNKNOWN IMPORTED)
set_target_properties(halosolve_metis PROPERTIES IMPORTED_LOCATION ${METIS_LIBRARY}
                                                 INTERFACE_INCLUDE_DIRECTORIES ${METIS_INCLUDE_DIR})

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)  # keeps fmt::format in fmt/core.h
endif()
find_package(nlohmann_json REQUIRED)
find_package(FastFloat REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)

# The host half of a *.kernels.cpp file needs OpenMP under nvcc too.
find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(halosolve_openmp INTERFACE)
target_link_libraries(halosolve_openmp INTERFACE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
set_target_properties(halosolve_openmp PROPERTIES EXPORT_NAME openmp)
target_compile_options(halosolve_openmp INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
