# Ring-0 code at a fixed address: no red zone, no vector registers, no C library.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(monitor ${sources})
target_compile_options(
  monitor PRIVATE -ffreestanding -fpie -fvisibility=hidden -mno-red-zone -mgeneral-regs-only
                  -fno-stack-protector -fno-omit-frame-pointer -fno-asynchronous-unwind-tables
                  -fcf-protection=none -fno-strict-aliasing -fno-jump-tables)
target_link_options(monitor PRIVATE -nostdlib -static -Wl,--build-id=none
                    -T${CMAKE_CURRENT_SOURCE_DIR}/monitor.ld)
set_target_properties(monitor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${REPRISE_RESOURCES}
                                         LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/monitor.ld)
add_dependencies(agents monitor)
