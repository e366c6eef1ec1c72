set(WARDEN_BWRAP /usr/bin/bwrap CACHE FILEPATH "Where to look for bubblewrap first")

warden_plugin(fs-bwrap DIRECTORIES plan launch guard observer budget LIBRARIES dep::seccomp)
warden_filter(warden-fs-bwrap sandbox_filter filter/rules.c)
target_sources(warden-fs-bwrap PRIVATE init/protocol.c)
set_source_files_properties(launch/bwrap.c PROPERTIES
                            COMPILE_DEFINITIONS WARDEN_BWRAP="${WARDEN_BWRAP}")

add_executable(warden-init init/main.c init/protocol.c)
warden_helper(warden-init fs-bwrap)
add_dependencies(fs-bwrap warden-init)

# Linked statically, init starts sooner and does not depend on what the sandbox can see.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
check_c_source_compiles("int main(void) { return 0; }" HAVE_STATIC_PIE)
if(HAVE_STATIC_PIE)
  # Otherwise CMake adds -pie, which asks for a dynamic loader.
  set_property(TARGET warden-init PROPERTY POSITION_INDEPENDENT_CODE)
  target_compile_options(warden-init PRIVATE -fPIE)
  target_link_options(warden-init PRIVATE -static-pie)
endif()
