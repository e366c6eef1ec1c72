warden_plugin(win-wfp LIBRARIES fwpuclnt)
