# What a Windows build adds to Toolchain.cmake. It needs mingw-w64: the sources use GNU C.
enable_language(RC)

add_compile_definitions(_WIN32_WINNT=0x0A00 NTDDI_VERSION=0x0A000000 WIN32_LEAN_AND_MEAN UNICODE
                        __USE_MINGW_ANSI_STDIO=1 _POSIX_THREAD_SAFE_FUNCTIONS YAML_DECLARE_STATIC
                        NN_STATIC_LIB SODIUM_STATIC)
# The compiler's own libraries are linked in, so that the bundle needs nothing beside it.
add_link_options(-static -fstack-protector-strong
                 LINKER:--dynamicbase,--nxcompat,--high-entropy-va,--gc-sections)

# These come last on the command line, after the static libraries that need them.
string(APPEND CMAKE_C_STANDARD_LIBRARIES " -lws2_32 -lmswsock -liphlpapi -lbcrypt")
set(WARDEN_MANIFEST ${PROJECT_SOURCE_DIR}/cli/entry/windows/warden.rc)

# The one library that is not linked in goes beside warden.exe.
find_file(WARDEN_LTDL_DLL libltdl-7.dll PATH_SUFFIXES bin REQUIRED)
file(COPY ${WARDEN_LTDL_DLL} DESTINATION ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
install(FILES ${WARDEN_LTDL_DLL} DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT cli)
