# @modelcontextprotocol/server-filesystem, for one directory of notes:
#   warden run --policy filesystem.yaml -- npx -y @modelcontextprotocol/server-filesystem ~/notes
name: filesystem
filesystem:
  write: [~/notes]
  deny: [~/notes/private] # hidden, though it lies inside the grant
network:
  allow: ["registry.npmjs.org:443"] # for npx; leave it out if the server is installed
