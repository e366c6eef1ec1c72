warden_plugin(audit-etw)
