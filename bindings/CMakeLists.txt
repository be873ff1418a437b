# The C interface is part of the library itself. These three stand on it.

if(with_fortran)
  add_library(halosolve_fortran SHARED fortran/halosolve_c.f90 fortran/halosolve.f90)
  add_library(halosolve::fortran ALIAS halosolve_fortran)
  set_target_properties(halosolve_fortran PROPERTIES
    EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/fortran ${library_versions})
  target_include_directories(halosolve_fortran PUBLIC
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/fortran> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/halosolve/fortran>)
  target_link_libraries(halosolve_fortran PRIVATE halosolve)
endif()

if(with_petsc)
  file(GLOB sources CONFIGURE_DEPENDS petsc/*.c)
  add_library(halosolve_petsc MODULE ${sources})
  set_target_properties(halosolve_petsc PROPERTIES C_VISIBILITY_PRESET hidden)
  target_link_libraries(halosolve_petsc PRIVATE halosolve PkgConfig::PETSC)
  # PetscFinalize() unloads it, and OpenMP's threads would lose their code.
  target_link_options(halosolve_petsc PRIVATE LINKER:-z,nodelete)
endif()

# With PYTHONPATH=build/python, the package runs from this build.
set(package ${PROJECT_BINARY_DIR}/python/halosolve)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS python/halosolve/*.py python/halosolve/py.typed)
foreach(source ${sources} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libhalosolve.so)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
