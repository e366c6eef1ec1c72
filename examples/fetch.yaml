# mcp-server-fetch, which reads any page of the public web, but not of your own network:
#   warden run --policy fetch.yaml -- uvx mcp-server-fetch
name: fetch
network:
  allow: ["*:80", "*:443"]
limits:
  memory_mb: 1024
