cmake_minimum_required(VERSION 3.18)
project(audit-syslog LANGUAGES C)

find_package(Warden 1 REQUIRED)
warden_add_plugin(audit-syslog audit-syslog.c)
install(TARGETS audit-syslog LIBRARY DESTINATION ${Warden_PLUGIN_DIR})
