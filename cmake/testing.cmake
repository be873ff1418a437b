# How tests are started under MPI.

set(test_devices cpu)
if(with_cuda)
  list(APPEND test_devices gpu)
endif()

# Lets Open MPI start as root, as in a container, and with more ranks than cores.
set(mpi_test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)

# halosolve_add_mpi_test(name ranks program [arguments...]). Exit status 77 means skipped.
function(halosolve_add_mpi_test name ranks program)
  add_test(NAME ${name}
           COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${mpi_test_environment};HALOSOLVE_SHARED=${PROJECT_SOURCE_DIR}/../shared;HALOSOLVE_PROFILES="
    PROCESSORS ${ranks} SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# The system's interpreter, since that is the one that sees the distribution's pytest, h5py and SciPy.
find_program(HALOSOLVE_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

# halosolve_add_pytest(name ranks path [pytest's arguments...] ENVIRONMENT variables...). On one rank there is no
# launcher, so the tests can start it themselves.
function(halosolve_add_pytest name ranks path)
  cmake_parse_arguments(PARSE_ARGV 3 test "" "" ENVIRONMENT)
  set(launcher)
  if(ranks GREATER 1)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks})
  endif()
  add_test(NAME ${name} COMMAND ${launcher} ${HALOSOLVE_TEST_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                ${CMAKE_CURRENT_SOURCE_DIR}/${path} ${test_UNPARSED_ARGUMENTS})
  set(environment ${mpi_test_environment} HALOSOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE} HALOSOLVE_PROFILES= ${test_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" PROCESSORS 4 SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# Shows in the results that a part was not built.
function(halosolve_add_skipped_test name)
  add_test(NAME ${name} COMMAND sh -c "exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# Fortran programs also need MPI's module, from the same compiler.
if(with_fortran)
  find_package(MPI COMPONENTS C Fortran)
endif()
