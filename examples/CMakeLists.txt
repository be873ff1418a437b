# Each file is a program, and a test on 1 and 3 ranks. It runs on the GPU where there is one.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
if(with_fortran AND MPI_Fortran_HAVE_F08_MODULE)
  list(APPEND sources from_fortran.f90)
endif()

# So is the README's first block of C++.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../README.md)
file(READ ../README.md readme)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${readme}")
file(CONFIGURE OUTPUT readme.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)

foreach(source ${sources} ${CMAKE_CURRENT_BINARY_DIR}/readme.cpp)
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name})
  halosolve_add_files(example_${name} ${source})
  if(source MATCHES "f90$")
    target_link_libraries(example_${name} PRIVATE halosolve::fortran MPI::MPI_Fortran)
  else()
    target_link_libraries(example_${name} PRIVATE halosolve::halosolve)
  endif()
  foreach(ranks 1 3)
    halosolve_add_mpi_test(example.${name}.${ranks} ${ranks} example_${name})
  endforeach()
endforeach()

add_test(NAME example.from_python COMMAND ${HALOSOLVE_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/from_python.py)
set_tests_properties(example.from_python PROPERTIES
  ENVIRONMENT "${mpi_test_environment};PYTHONPATH=${PROJECT_BINARY_DIR}/python")

# Two of them read the system.h5 that the program writes first.
halosolve_add_mpi_test(example.write_system 2 halosolve_cli convert gallery:diffusion:16 system.h5)
set_tests_properties(example.write_system PROPERTIES FIXTURES_SETUP system_file)
set_tests_properties(example.solve_file.1 example.solve_file.3 example.readme.1 example.readme.3
                     PROPERTIES FIXTURES_REQUIRED system_file)
