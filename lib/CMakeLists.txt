warden_sources(sources .)
add_library(warden-lib STATIC ${sources})
target_link_libraries(warden-lib PUBLIC warden-instrumented dep::sodium Threads::Threads
                      ${WARDEN_SYSTEM_LIBRARIES})
