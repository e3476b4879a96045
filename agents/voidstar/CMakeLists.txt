# What the Antithesis SDKs load. It needs only the C library, and exports only their functions.
set(runtime api.c connection.c properties.c workload.c)
list(TRANSFORM runtime PREPEND ../runtime/)
set(shared base/text.cc protocols/encoding.cc protocols/json.cc)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(voidstar MODULE coverage.c messages.cc ${runtime} ${shared})
target_compile_options(voidstar PRIVATE -fvisibility=hidden -ffunction-sections)
target_compile_definitions(voidstar PRIVATE _GNU_SOURCE)
target_link_options(voidstar PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--as-needed,--gc-sections,--exclude-libs=ALL,-z,now)
set_target_properties(voidstar PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${REPRISE_RESOURCES} UNITY_BUILD OFF)
add_dependencies(agents voidstar)
