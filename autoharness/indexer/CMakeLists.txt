# A program of its own, which runs in a build's sandbox. Nothing else links libclang.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(source-indexer ${sources} ../text.cc ../tree.cc)
target_compile_options(source-indexer PRIVATE -O0)
target_link_libraries(source-indexer PRIVATE reprise_base reprise_autoharness_schemas libclang)
set_target_properties(source-indexer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${REPRISE_RESOURCES})
