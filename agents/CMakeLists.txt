# Everything here runs inside a guest. Each folder adds its outputs to the `agents` target.
add_custom_target(agents ALL)
configure_file(edit_sources.sh ${REPRISE_RESOURCES}/edit_sources.sh COPYONLY)
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
