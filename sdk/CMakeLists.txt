# The SDK finds its other parts from where each file lies, so an installed tree can be moved.
# It holds no compiled code, and so goes below the data directory.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/Warden)
set(pkgconfig_dir ${CMAKE_INSTALL_DATADIR}/pkgconfig)
file(RELATIVE_PATH include_from_prefix ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig
     ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})

configure_package_config_file(cmake/WardenConfig.cmake.in WardenConfig.cmake
                              INSTALL_DESTINATION ${package_dir}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR WARDEN_PLUGINDIR
                              NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(WardenConfigVersion.cmake COMPATIBILITY SameMajorVersion
                                 ARCH_INDEPENDENT)
configure_file(warden.pc.in warden.pc @ONLY)

install(DIRECTORY include/warden DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT sdk)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/WardenConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/WardenConfigVersion.cmake
              cmake/WardenPlugin.cmake cmake/plugin.map
        DESTINATION ${package_dir} COMPONENT sdk)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warden.pc DESTINATION ${pkgconfig_dir} COMPONENT sdk)
install(DIRECTORY examples DESTINATION ${WARDEN_DATADIR} USE_SOURCE_PERMISSIONS COMPONENT sdk)
