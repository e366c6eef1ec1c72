# The tracer's sources are compiled again, since its layer may be instrumented.
add_executable(warden-init main.c protocol.c ../tracer/registers.c ../tracer/syscall_arguments.c
               ../tracer/syscall_table.c ../tracer/tracee.c ../tracer/tracer.c ../tracer/triage.c)
warden_syscall_numbers(warden-init)
warden_filter(warden-init init_filter ../seccomp/init_filter.c)
warden_use_headers(warden-init lib-base linux-init linux-tracer)
warden_helper(warden-init fs-bwrap)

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
