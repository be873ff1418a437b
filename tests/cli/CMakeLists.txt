foreach(device ${test_devices})
  set(selection)
  if(device STREQUAL "gpu")
    set(selection -m device)
  endif()
  halosolve_add_pytest(cli.${device} 1 . ${selection}
                       ENVIRONMENT HALOSOLVE_PROGRAM=$<TARGET_FILE:halosolve_cli> HALOSOLVE_DEVICE=${device}
                                   HALOSOLVE_FAULTY_RANKS=$<TARGET_FILE:faulty_ranks>)
endforeach()
