add_subdirectory(apparmor)
add_subdirectory(completions)
add_subdirectory(man)
add_subdirectory(schema)
