set(WARDEN_BWRAP /usr/bin/bwrap CACHE FILEPATH "Where to look for bubblewrap first")

warden_plugin(fs-bwrap DIRECTORIES plan launch guard observer budget)
warden_filter(warden-fs-bwrap sandbox_filter filter/rules.c)
add_executable(generate-call-numbers observer/numbers/generate.c observer/catalogue.c)
target_link_libraries(generate-call-numbers PRIVATE dep::seccomp)
add_custom_command(OUTPUT call_numbers.c COMMAND generate-call-numbers call_numbers.c
                   DEPENDS generate-call-numbers)
target_sources(warden-fs-bwrap PRIVATE init/protocol.c ${CMAKE_CURRENT_BINARY_DIR}/call_numbers.c)
set_source_files_properties(launch/bwrap.c PROPERTIES
                            COMPILE_DEFINITIONS WARDEN_BWRAP="${WARDEN_BWRAP}")

add_executable(warden-init init/main.c init/protocol.c)
warden_helper(warden-init fs-bwrap)
add_dependencies(fs-bwrap warden-init)

# Init starts in an empty sandbox, where there is no library to load.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
check_c_source_compiles("int main(void) { return 0; }" HAVE_STATIC_PIE)
if(NOT HAVE_STATIC_PIE)
  unset(HAVE_STATIC_PIE CACHE)
  message(FATAL_ERROR "warden-init needs a static C library that links with -static-pie. "
                      "Debian has it in libc6-dev, and Fedora in glibc-static.")
endif()
# Otherwise CMake adds -pie, which asks for a dynamic loader.
set_property(TARGET warden-init PROPERTY POSITION_INDEPENDENT_CODE)
target_compile_options(warden-init PRIVATE -fPIE)
target_link_options(warden-init PRIVATE -static-pie)
