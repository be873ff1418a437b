# Languages, flags, and which compiler takes which source.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CCACHE})
endif()

set(with_cuda OFF)
if(HALOSOLVE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(with_cuda ON)
  elseif(NOT HALOSOLVE_CUDA STREQUAL "AUTO")
    unset(CMAKE_CUDA_COMPILER CACHE)
    message(FATAL_ERROR "HALOSOLVE_CUDA is ${HALOSOLVE_CUDA}, but no working nvcc was found. "
                        "Put it on PATH or name it in CUDACXX, or set HALOSOLVE_CUDA=OFF.")
  endif()
endif()

if(with_cuda)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # This machine's GPUs, or the H100 where it has none.
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE found ERROR_QUIET)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]\n" found "${found}")
    string(REGEX REPLACE "[.\n]" "" found "${found}")
    list(REMOVE_DUPLICATES found)
    if(NOT found)
      set(found 90)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${found} CACHE STRING "GPU architectures to build for")
  endif()
  enable_language(CUDA)
  # CMake before 3.25.2 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  find_package(CUDAToolkit 12.5 REQUIRED)
endif()
message(STATUS "halosolve: GPU path ${with_cuda}")

# AVX2 where this machine has it: the kernels are bound by memory, and the program still runs on a cluster's older nodes.
if(NOT DEFINED HALOSOLVE_CPU_FLAGS)
  include(CheckCXXSourceRuns)
  check_cxx_source_runs("int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"bmi2\")); }"
                        HALOSOLVE_HAS_AVX2)
  if(HALOSOLVE_HAS_AVX2)
    set(vector_flags -march=x86-64-v3)
  endif()
  set(HALOSOLVE_CPU_FLAGS "${vector_flags}" CACHE STRING "Instruction set of the CPU path, such as -march=native")
endif()

set(warning_flags -Wall -Wextra -Wshadow $<$<BOOL:${HALOSOLVE_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warning_flags}>")
set(host_flags ${HALOSOLVE_CPU_FLAGS} -fno-math-errno ${warning_flags})
foreach(flag ${host_flags})
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:${flag}>
                      $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${flag}>>:-Xcompiler=${flag}>)
endforeach()
add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${HALOSOLVE_WERROR}>>:--Werror=all-warnings>)

# Adds every source in the folders to a target. The name says how a file is built:
#   *.kernels.cpp     has functors: CUDA where there is nvcc, and plain C++ otherwise
#   *.cuda.cpp, *.cu  call CUDA's libraries, and are left out without it
function(halosolve_add_sources target)
  foreach(folder ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
    halosolve_add_files(${target} ${sources})
  endforeach()
endfunction()

function(halosolve_add_files target)
  foreach(source ${ARGN})
    if(NOT with_cuda AND source MATCHES "\\.(cuda\\.cpp|cu)$")
      continue()
    endif()
    if(with_cuda AND source MATCHES "\\.kernels\\.cpp$")
      set_source_files_properties(${source} PROPERTIES LANGUAGE CUDA)
    endif()
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()
