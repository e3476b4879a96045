# One static library, reprise_FOLDER, from every source below FOLDER but those that match the pattern
# after WITHOUT. The other arguments are what it links.
function(reprise_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" WITHOUT "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.cc)
  if(layer_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "^${folder}/(${layer_WITHOUT})")
  endif()
  string(REPLACE / _ library reprise_${folder})
  add_library(${library} STATIC ${sources})
  target_link_libraries(${library} PUBLIC ${layer_UNPARSED_ARGUMENTS})
endfunction()

# One static library from each FOLDER/NAME.proto, which is included as "FOLDER/NAME.pb.h".
function(reprise_schemas library folder)
  file(GLOB schemas CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.proto)
  foreach(schema ${schemas})
    string(REPLACE ".proto" ".pb" stem ${PROJECT_BINARY_DIR}/generated/${schema})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc --cpp_out=${PROJECT_BINARY_DIR}/generated ${schema}
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
      DEPENDS ${schema})
    list(APPEND sources ${stem}.cc)
  endforeach()
  add_custom_target(${folder}_headers DEPENDS ${sources})
  add_library(${library} STATIC ${sources})
  target_compile_options(${library} PRIVATE -w ${ARGN})
  target_link_libraries(${library} PUBLIC protobuf::libprotobuf)
  set_target_properties(${library} PROPERTIES UNITY_BUILD OFF)
endfunction()
