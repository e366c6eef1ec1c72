warden_plugin(env-filter)
