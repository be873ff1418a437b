# The system's interpreter, since that is the one that sees the distribution's pytest, h5py and SciPy.
find_program(HALOSOLVE_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

foreach(device ${test_devices})
  set(selection)
  if(device STREQUAL "gpu")
    set(selection -m device)
  endif()
  add_test(NAME cli.${device}
           COMMAND ${HALOSOLVE_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR} ${selection})
  set(environment ${mpi_test_environment} HALOSOLVE_PROGRAM=$<TARGET_FILE:halosolve_cli>
                  HALOSOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE} HALOSOLVE_DEVICE=${device})
  set_tests_properties(cli.${device} PROPERTIES
    ENVIRONMENT "${environment}" PROCESSORS 4 SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()
