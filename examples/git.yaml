# mcp-server-git, for one repository. Its hooks and its config stay read-only.
#   warden run --policy git.yaml -- mcp-server-git --repository ~/project
name: git
filesystem:
  read: [~/.gitconfig] # your name and address, for commits
  write: [~/project]
