find_package(GTest REQUIRED)

# tests/FOLDER/*.cc becomes FOLDER_tests, linked against the layer of the same name.
foreach(layer base model binary hypervisor snapshot guest_images executor fuzzer triage debug)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cc)
  if(NOT sources)
    continue()
  endif()
  add_executable(${layer}_tests ${sources})
  target_compile_options(${layer}_tests PRIVATE -O0)
  target_compile_definitions(${layer}_tests PRIVATE REPRISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${layer}_tests PRIVATE reprise_${layer} GTest::gmock GTest::gtest_main
                                               rapidcheck)
  add_test(NAME ${layer} COMMAND ${layer}_tests)
endforeach()
