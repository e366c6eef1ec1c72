warden_plugin(win-appcontainer)

add_executable(warden-bridge bridge/main.c)
target_link_libraries(warden-bridge PRIVATE warden-lib)
warden_helper(warden-bridge win-appcontainer)
