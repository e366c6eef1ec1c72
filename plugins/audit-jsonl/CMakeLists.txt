warden_plugin(audit-jsonl)
