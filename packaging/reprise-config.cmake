# reprise::harness is the harness API and a `main` for LLVMFuzzerTestOneInput, for any compiler.
# reprise::reprise is the program. See docs/installing.md.
get_filename_component(_reprise_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(_reprise_files "${_reprise_prefix}/lib/reprise")

if(NOT TARGET reprise::harness)
  add_library(reprise::harness STATIC IMPORTED)
  set_target_properties(
    reprise::harness
    PROPERTIES IMPORTED_LOCATION "${_reprise_files}/libreprise_main.a"
               INTERFACE_INCLUDE_DIRECTORIES "${_reprise_files}/include"
               INTERFACE_LINK_OPTIONS "@${_reprise_files}/link_flags;LINKER:-z,now"
               INTERFACE_LINK_LIBRARIES
               "-Wl,--push-state,--whole-archive;${_reprise_files}/libreprise_hooks.a;-Wl,--pop-state")

  add_executable(reprise::reprise IMPORTED)
  set_target_properties(reprise::reprise PROPERTIES IMPORTED_LOCATION "${_reprise_prefix}/bin/reprise")
endif()

unset(_reprise_files)
unset(_reprise_prefix)
