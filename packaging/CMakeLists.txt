# What `cmake --install` and the Debian package hold. base/resources.h expects bin/ and lib/ side by
# side, so the folders are fixed below the prefix.
install(TARGETS reprise reprise-campaign DESTINATION bin)
install(DIRECTORY ${REPRISE_RESOURCES} DESTINATION lib USE_SOURCE_PERMISSIONS
        PATTERN harnesses EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/harnesses DESTINATION lib/reprise USE_SOURCE_PERMISSIONS
        PATTERN target EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/agents/rust/reprise/ DESTINATION share/reprise/crate
        PATTERN target EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/reprise)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/deploy
        DESTINATION share/doc/reprise OPTIONAL)
install(FILES completion.sh DESTINATION share/bash-completion/completions RENAME reprise)

add_custom_command(
  OUTPUT reprise.1.gz
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man-page.sh $<TARGET_FILE:reprise> reprise.1.gz
  DEPENDS reprise reprise-campaign man-page.sh)
# All that is installed, and no test.
add_custom_target(product ALL DEPENDS reprise.1.gz)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/reprise.1.gz DESTINATION share/man/man1)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(reprise-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(reprise.pc.in reprise.pc @ONLY)
install(FILES ${PROJECT_SOURCE_DIR}/agents/runtime/include/reprise.h DESTINATION include)
install(FILES reprise-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/reprise-config-version.cmake
        DESTINATION lib/cmake/reprise)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/reprise.pc DESTINATION lib/pkgconfig)

# dpkg-shlibdeps adds the libraries.
set(package_list ${PROJECT_SOURCE_DIR}/scripts/packages.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${package_list})
file(STRINGS ${package_list} needed REGEX "^[a-z].* run$")
list(TRANSFORM needed REPLACE " run$" "")
list(JOIN needed ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "afl++, cargo-web, gdb, golang-go, libvirt0, qemu-utils")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Reprise project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "snapshot fuzzer whose findings replay exactly")
set(CPACK_PACKAGE_DESCRIPTION "Reprise boots a stock Linux guest on KVM, or in an emulated host, and \
runs\nevery test case from a snapshot. It searches inputs, thread schedules and faults.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
