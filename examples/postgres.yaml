# @modelcontextprotocol/server-postgres, for a database on this machine:
#   warden run --policy postgres.yaml -- npx -y @modelcontextprotocol/server-postgres postgresql://localhost/app
name: postgres
network:
  allow:
    - "localhost:5432" # this port of the host, and no other
    - "registry.npmjs.org:443" # for npx; leave it out if the server is installed
env:
  allow: [PGUSER, PGPASSWORD]
