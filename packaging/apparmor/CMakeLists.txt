# Not installed in /etc/apparmor.d: AppArmor before 4.0 cannot parse it.
if(TARGET fs-bwrap)
  configure_file(warden.in warden @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warden DESTINATION ${WARDEN_DATADIR}/apparmor
          COMPONENT fs-bwrap)
endif()
