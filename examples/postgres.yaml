# @modelcontextprotocol/server-postgres, for a database on this machine:
#   warden run --policy postgres.yaml -- mcp-server-postgres postgresql://localhost/app
name: postgres
network:
  allow:
    - "localhost:5432" # this port of the host, and no other
env:
  allow: [PGUSER, PGPASSWORD]
