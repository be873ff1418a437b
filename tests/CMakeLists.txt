find_package(GTest REQUIRED)

add_library(test_support STATIC)
halosolve_add_sources(test_support support)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC halosolve GTest::gtest GTest::gmock fmt::fmt)

# Kernels on one rank, and everything else on 1 to 4. The same tests run on each device.
foreach(suite local distributed)
  add_executable(${suite}_tests)
  halosolve_add_sources(${suite}_tests ${suite})
  target_link_libraries(${suite}_tests PRIVATE test_support)
endforeach()
# The readers' tests make their own input.
target_sources(distributed_tests PRIVATE fuzz/parsers.cpp)
target_link_libraries(distributed_tests PRIVATE HDF5::HDF5 ZLIB::ZLIB)

foreach(device ${test_devices})
  halosolve_add_mpi_test(local.${device} 1 local_tests --device=${device})
  foreach(ranks 1 2 3 4)
    halosolve_add_mpi_test(distributed.${device}.${ranks} ${ranks} distributed_tests --device=${device})
  endforeach()
  halosolve_add_mpi_test(distributed.${device}.8 8 distributed_tests --device=${device} --gtest_filter=MultigridOnRanks.*
                         --groups=none)
  halosolve_add_mpi_test(distributed.${device}.alternate 4 distributed_tests --device=${device} --groups=alternate)
endforeach()
halosolve_add_mpi_test(distributed.cpu.32 32 distributed_tests --device=cpu --gtest_filter=ManyRanks.*)

# All of them again, unmerged, with a transport forced. On a GPU, mpi needs a CUDA-aware MPI; see transport_test.cpp.
foreach(device ${test_devices})
  foreach(transport ipc staged)
    set(name distributed.${device}.${transport})
    halosolve_add_mpi_test(${name} 2 distributed_tests --device=${device} --groups=none)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT HALOSOLVE_TRANSPORT=${transport})
  endforeach()
endforeach()

# Programs that go wrong on purpose, for tests/cli.
add_executable(faulty_ranks faults/faulty_ranks.cpp)
target_link_libraries(faulty_ranks PRIVATE halosolve)

halosolve_add_pytest(layout 1 layout ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
add_subdirectory(cli)
add_subdirectory(bindings)
