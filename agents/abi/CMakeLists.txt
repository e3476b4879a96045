# The formats of conversations with services, linked into both the host and the driver.
file(GLOB sources CONFIGURE_DEPENDS conversation/*.cc)
add_library(reprise_conversation STATIC ${sources})
set_target_properties(reprise_conversation PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
