# `warden wrap` drafted this from the server's entry in
#   /home/me/.cursor/mcp.json
# What is not listed is denied. `warden logs --summary` shows what was blocked.
version: 1
name: echo
