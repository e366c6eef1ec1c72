# unit/PART/*.c and fuzz/PART/*.c are each one program, linked with the archive warden-PART.
warden_dependency(cmocka cmocka.h cmocka)
# Tests may include any header.
include_directories(${PROJECT_SOURCE_DIR})

function(add_test_programs kind)
  file(GLOB parts LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${kind}
       CONFIGURE_DEPENDS ${kind}/*)
  foreach(part ${parts})
    if(NOT TARGET warden-${part})
      continue()
    endif()
    warden_sources(sources ${kind}/${part})
    foreach(source ${sources})
      get_filename_component(name ${source} NAME_WE)
      set(target ${kind}-${part}-${name})
      add_executable(${target} ${source})
      target_link_libraries(${target} PRIVATE warden-${part})
      if(kind STREQUAL fuzz)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${target})
      else()
        target_link_libraries(${target} PRIVATE dep::cmocka)
        add_test(NAME ${target} COMMAND ${target})
      endif()
    endforeach()
  endforeach()
endfunction()

include(windows/Portable.cmake)

if(WARDEN_FUZZ)
  add_custom_target(fuzzers)
  add_test_programs(fuzz)
  target_link_libraries(fuzz-lib-json_tokenizer PRIVATE dep::jansson)
  target_link_libraries(fuzz-fs-landlock-path_rules PRIVATE fs-landlock-broker)
  target_link_libraries(fuzz-mcp-filter-filter PRIVATE mcp-filter-filter)
  # The target defines __wrap_NAME, so that no input leads to the host's files or to a connection.
  function(replace_calls target)
    list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
    target_link_options(${target} PRIVATE ${ARGN})
  endfunction()
  replace_calls(fuzz-cli-logs print_buffer)
  replace_calls(fuzz-cli-profiles file_read os_getenv os_real_path os_stat)
  replace_calls(fuzz-core-control_messages os_stat)
  replace_calls(fuzz-fs-landlock-broker_reports
                faccessat fstatat64 lstat64 open64 readlink readlinkat)
  target_link_libraries(fuzz-fs-landlock-datagrams PRIVATE fs-landlock-broker)
  replace_calls(fuzz-fs-landlock-datagrams
                call_add_fd call_read call_write processes_visit proxy_request)
  replace_calls(fuzz-net-proxy-helper_requests browser_launcher_open host_lookup_start)

  function(use_temporary_root target)
    target_sources(${target} PRIVATE fuzz/temporary_root.c fuzz/root_lookups.c)
    replace_calls(${target} lstat64 open64 readlink syscall)
  endfunction()
  use_temporary_root(fuzz-linux-editable_installs)
  replace_calls(fuzz-linux-editable_installs access os_list_directory)
  target_sources(fuzz-linux-fuse_root PRIVATE fuzz/temporary_root.c)
  replace_calls(fuzz-linux-fuse_root syscall)

  set(broker_calls fuzz-fs-landlock-broker_calls)
  warden_sources(stand_ins fuzz/fs-landlock/broker_calls)
  target_sources(${broker_calls} PRIVATE ${stand_ins})
  target_link_libraries(${broker_calls} PRIVATE fs-landlock-broker dep::seccomp)
  use_temporary_root(${broker_calls})
  replace_calls(${broker_calls} broker_fail
                getpgid ioctl kill openat64 opendir process_vm_readv process_vm_writev readlinkat
                waitid
                blocked_open chmod fchmod fchownat file_operation_run ftruncate64 getxattr
                removexattr setxattr utimensat
                bind connect getsockname getsockopt listen send sendmsg setsockopt socket)
  return()
endif()
add_test_programs(unit)
if(TARGET unit-mcp-filter-held_reply)
  target_link_libraries(unit-mcp-filter-held_reply PRIVATE mcp-filter-filter)
endif()
if(TARGET unit-fs-landlock-leftovers)
  target_link_libraries(unit-fs-landlock-leftovers PRIVATE fs-landlock-broker)
  target_link_options(unit-fs-landlock-leftovers PRIVATE LINKER:--wrap=os_steady_time)
endif()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt support/*/CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(suite ${suite} DIRECTORY)
  add_subdirectory(${suite})
endforeach()
