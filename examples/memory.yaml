# @modelcontextprotocol/server-memory, which keeps its graph in one file:
#   warden run --policy memory.yaml -- npx -y @modelcontextprotocol/server-memory
# Set MEMORY_FILE_PATH, in the client's entry, to the full path of ~/mcp-memory/graph.jsonl.
name: memory
filesystem:
  write: [~/mcp-memory] # created on the first run
network:
  allow: ["registry.npmjs.org:443"] # for npx; leave it out if the server is installed
env:
  allow: [MEMORY_FILE_PATH]
