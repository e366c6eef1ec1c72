version: 1
name: notes
command: [node, server.js]
filesystem:
  read: &data [./data, ~/notes]
  write: *data
  deny: ["**/*.pem"]
network: {allow: ["*.example.com:443"], deny: a.example.com, listen: [8080]}
env:
  allow: ["LC_*"]
  set: {A: b}
limits: {memory_mb: 512, timeout_s: 0}
audit:
  files: off
  sinks:
    - &sink {plugin: audit-jsonl, required: false, options: {a: {b: [1, 2]}}}
    - {<<: *sink, required: true}
plugins: [fs-bwrap]
