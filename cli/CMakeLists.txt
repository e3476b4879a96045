add_library(reprise_command_line STATIC command_line.cc)
target_link_libraries(reprise_command_line PUBLIC reprise_base PRIVATE CLI11::CLI11)
target_compile_definitions(reprise_command_line PUBLIC REPRISE_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(FILTER sources EXCLUDE REGEX "^(campaign/|command_line\\.cc$)")
add_executable(reprise ${sources})
target_link_libraries(reprise PRIVATE reprise_command_line reprise_workspace)
add_dependencies(reprise agents)

# `reprise auto` and `reprise campaign` become this program. The emulated host loads `reprise` with
# all its libraries, and the HTTP and database clients would be most of them.
file(GLOB sources CONFIGURE_DEPENDS campaign/*.cc)
add_executable(reprise-campaign ${sources})
target_link_libraries(reprise-campaign PRIVATE reprise_command_line reprise_campaign)
add_dependencies(reprise-campaign source-indexer)

set_target_properties(reprise reprise-campaign PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                          ${PROJECT_BINARY_DIR})
