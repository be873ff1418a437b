# Each file is a program, and a test on 1 and 3 ranks. It runs on the GPU where there is one.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name})
  halosolve_add_files(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE halosolve)
  foreach(ranks 1 3)
    halosolve_add_mpi_test(example.${name}.${ranks} ${ranks} example_${name})
  endforeach()
endforeach()

# solve_file reads the system.h5 that the program writes first.
halosolve_add_mpi_test(example.write_system 2 halosolve_cli convert gallery:diffusion:16 system.h5)
set_tests_properties(example.write_system PROPERTIES FIXTURES_SETUP system_file)
set_tests_properties(example.solve_file.1 example.solve_file.3 PROPERTIES FIXTURES_REQUIRED system_file)
