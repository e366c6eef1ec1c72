version: 1
name: notes
command: [sh, -c, "cat ~/notes/a.txt ~/diary"]
filesystem:
  read: [~/notes]
  write: [./out]
  deny: [~/notes/private, "**/*.pem"]
network:
  allow: [api.example.com, "*.example.com:443", "localhost:5432", 10.1.0.0/16]
  deny: [gist.example.com]
  listen: [8080]
env:
  allow: [NOTES_TITLE, "LC_*"]
  set: {NODE_ENV: production}
limits: {memory_mb: 512, timeout_s: 300, processes: 64}
audit:
  files: opens
  sinks:
    - {plugin: audit-jsonl, required: true, options: {rotate_mb: 64}}
plugins: [fs-bwrap, net-proxy, env-filter]
