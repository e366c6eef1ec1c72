# @modelcontextprotocol/server-github: one token, one API, and none of your files.
#   warden run --policy github.yaml -- npx -y @modelcontextprotocol/server-github
name: github
network:
  allow:
    - "api.github.com:443"
    - "registry.npmjs.org:443" # for npx; leave it out if the server is installed
env:
  allow: [GITHUB_PERSONAL_ACCESS_TOKEN]
