find_package(CLI11 REQUIRED)

add_executable(halosolve_cli)
halosolve_add_sources(halosolve_cli ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(halosolve_cli PROPERTIES OUTPUT_NAME halosolve)
target_compile_definitions(halosolve_cli PRIVATE HALOSOLVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(halosolve_cli PRIVATE halosolve CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
