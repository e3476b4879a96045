set(readers reprise_debug reprise_report reprise_guest_images)
add_compile_definitions(REPRISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(parsers_tests ${sources})
target_compile_options(parsers_tests PRIVATE -O0)
target_link_libraries(parsers_tests PRIVATE ${readers} GTest::gmock GTest::gtest_main)
add_test(NAME parsers COMMAND parsers_tests)

# For scripts/fuzz-parsers. Sanitized code is slow to compile, so only the parsers are built again,
# and they take the place of their plain copies in the libraries.
set(patterns
    base/user_file base/hex base/text protocols/* model/* model/*/* snapshot/snapshot_file
    snapshot/cpu_codec guest_images/manifest/* guest_images/contents/archives
    guest_images/contents/image_tree protocols/models/* fuzzer/mutators/*_model fuzzer/mutators/dictionary triage/*_report
    triage/stored_finding triage/diagnosis triage/classification triage/timeline
    triage/event_places triage/fault_site triage/fingerprint triage/portable_plan triage/divergence
    report/history report/phrases report/listings report/markdown report/html/* debug/gdb_stub
    debug/remote_connection debug/file_service debug/debugged_process)
list(TRANSFORM patterns REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cc")
file(GLOB parsers ${patterns})
foreach(source ${parsers})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${source})
  string(REGEX REPLACE "/.*" "" folder ${folder})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(parser_fuzzer EXCLUDE_FROM_ALL libfuzzer/main.cc entry_points.cc ${parsers})
target_compile_options(parser_fuzzer PRIVATE -O1 -g1 -D_GLIBCXX_ASSERTIONS ${sanitizers})
target_link_options(parser_fuzzer PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
target_link_libraries(parser_fuzzer PRIVATE ${readers} tomlplusplus::tomlplusplus)
set_target_properties(parser_fuzzer PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                               EXPORT_COMPILE_COMMANDS OFF)
