# What `reprise go` lays over the user's toolchain. Nothing is compiled until then.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} src/*.go)
foreach(file ${files} edits overlay.sh)
  configure_file(${file} ${REPRISE_RESOURCES}/go/${file} COPYONLY)
endforeach()
