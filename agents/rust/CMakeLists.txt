# What `reprise cargo build` needs beside the harness runtime. The crate in reprise/ is built by the
# programs that depend on it.
add_library(reprise_rust STATIC start.c)
target_compile_options(reprise_rust PRIVATE -fPIC -fvisibility=hidden)
set_target_properties(reprise_rust PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${REPRISE_RESOURCES})
add_dependencies(agents reprise_rust)

configure_file(rustc_wrapper.sh ${REPRISE_RESOURCES}/rustc_wrapper.sh COPYONLY)
file(GLOB tokio_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} tokio/src/*.rs)
foreach(file ${tokio_files} tokio/edits)
  configure_file(${file} ${REPRISE_RESOURCES}/${file} COPYONLY)
endforeach()

# libfuzzer-sys bundles this in place of libFuzzer.
file(CONFIGURE OUTPUT ${REPRISE_RESOURCES}/libreprise_empty.a CONTENT "!<arch>\n")
