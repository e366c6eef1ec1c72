# warden_add_plugin(NAME SOURCE...): the target NAME, which builds NAME.so or NAME.dll with one
# export. Every symbol is bound when the plugin is loaded, so a missing one cannot show in mid-run.
function(warden_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE Warden::sdk)
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                        CXX_VISIBILITY_PRESET hidden)
  if(NOT WIN32)
    target_link_options(${name} PRIVATE LINKER:-z,relro,-z,now,-z,defs
                        "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  endif()
endfunction()
