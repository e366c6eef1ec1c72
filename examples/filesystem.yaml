# @modelcontextprotocol/server-filesystem, for one directory of notes:
#   warden run --policy filesystem.yaml -- mcp-server-filesystem ~/notes
name: filesystem
filesystem:
  write: [~/notes]
  deny: [~/notes/private] # hidden, though it lies inside the grant
