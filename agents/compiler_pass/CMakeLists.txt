# Loaded by clang-19, whose LLVM supplies the symbols. It runs briefly, so it is not optimised.
find_program(LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
add_library(inline_hooks MODULE inline_hooks.cc)
target_include_directories(inline_hooks SYSTEM PRIVATE ${llvm_headers})
target_compile_options(inline_hooks PRIVATE -O0)
set_target_properties(inline_hooks PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${REPRISE_RESOURCES})
add_dependencies(agents inline_hooks)
