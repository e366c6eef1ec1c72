# @modelcontextprotocol/server-memory, which keeps its graph in one file:
#   warden run --policy memory.yaml -- mcp-server-memory
# Set MEMORY_FILE_PATH, in the client's entry, to the full path of ~/mcp-memory/graph.jsonl.
name: memory
filesystem:
  write: [~/mcp-memory] # created on the first run
env:
  allow: [MEMORY_FILE_PATH]
