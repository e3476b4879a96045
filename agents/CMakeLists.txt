# Everything here runs inside a guest. Each folder adds its outputs to the `agents` target.
add_custom_target(agents ALL)
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
