# Embeds kernels/profiles/*.json, files that `halosolve tune` wrote, as string literals for profile_database.cpp.

file(GLOB profile_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/profiles/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profile_files})
set(profile_literals "")
foreach(profile_file ${profile_files})
  file(READ ${profile_file} text)
  string(APPEND profile_literals "R\"json(${text})json\",\n")
endforeach()
file(CONFIGURE OUTPUT generated/built_in_profiles.inc CONTENT "@profile_literals@" @ONLY)
set_source_files_properties(kernels/profile_database.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
