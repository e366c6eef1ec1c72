# @modelcontextprotocol/server-github: one token, one API, and none of your files.
#   warden run --policy github.yaml -- mcp-server-github
name: github
network:
  allow:
    - "api.github.com:443"
env:
  allow: [GITHUB_PERSONAL_ACCESS_TOKEN]
