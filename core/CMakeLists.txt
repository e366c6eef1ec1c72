warden_sources(sources .)
add_library(warden-core STATIC ${sources})
target_link_libraries(warden-core PUBLIC warden-lib dep::yaml dep::ltdl dep::event dep::nanomsg)
if(NOT WIN32)
  warden_filter(warden-core supervisor_filter posix/filter/rules.c)
endif()

file(RELATIVE_PATH helpers /${WARDEN_BINDIR} /${WARDEN_HELPERDIR})
file(RELATIVE_PATH data /${WARDEN_BINDIR} /${WARDEN_DATADIR})
set_source_files_properties(install.c PROPERTIES COMPILE_DEFINITIONS
                            "HELPERS_FROM_BIN=\"${helpers}\";DATA_FROM_BIN=\"${data}\"")
