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
