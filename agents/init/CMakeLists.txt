file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(guest_init ${sources})
target_compile_options(guest_init PRIVATE -fno-exceptions -fno-rtti)
target_link_options(guest_init PRIVATE -static -s -Wl,--gc-sections)
set_target_properties(guest_init PROPERTIES OUTPUT_NAME init RUNTIME_OUTPUT_DIRECTORY
                                                             ${REPRISE_RESOURCES})
add_dependencies(agents guest_init)
