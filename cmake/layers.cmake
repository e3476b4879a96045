# One static library, reprise_FOLDER, from every source below FOLDER.
function(reprise_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  if(sources)
    add_library(reprise_${folder} STATIC ${sources})
    target_link_libraries(reprise_${folder} PUBLIC ${ARGN})
  else()
    add_library(reprise_${folder} INTERFACE)
    target_link_libraries(reprise_${folder} INTERFACE ${ARGN})
  endif()
endfunction()

# model/NAME.proto is included as "model/NAME.pb.h".
file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} model/*.proto)
foreach(schema ${schemas})
  string(REPLACE ".proto" ".pb" stem ${PROJECT_BINARY_DIR}/generated/${schema})
  add_custom_command(
    OUTPUT ${stem}.cc ${stem}.h
    COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR}/generated ${schema}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${schema})
  list(APPEND schema_sources ${stem}.cc)
endforeach()
add_library(reprise_schemas STATIC ${schema_sources})
target_compile_options(reprise_schemas PRIVATE -w)
target_link_libraries(reprise_schemas PUBLIC protobuf::libprotobuf)
set_target_properties(reprise_schemas PROPERTIES UNITY_BUILD OFF)
