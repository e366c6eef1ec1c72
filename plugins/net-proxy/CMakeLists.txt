warden_plugin(net-proxy LIBRARIES dep::event)
if(NOT WIN32)
  warden_filter(warden-net-proxy proxy_filter posix/filter/rules.c)
endif()
