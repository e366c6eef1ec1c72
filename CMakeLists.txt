cmake_minimum_required(VERSION 3.18)
project(warden VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "An OS-native sandbox for MCP servers and other local tools")

include(GNUInstallDirs)
include(CTest)
include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(sdk)
add_subdirectory(lib)
add_subdirectory(core)
add_subdirectory(plugins)
add_subdirectory(cli)
add_subdirectory(packaging)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
