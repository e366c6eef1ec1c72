warden_plugin(fs-bwrap DIRECTORIES guard observer budget LIBRARIES dep::seccomp)
