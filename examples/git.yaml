# mcp-server-git, for one repository. Its hooks and its config stay read-only.
#   warden run --policy git.yaml -- uvx mcp-server-git --repository ~/project
name: git
filesystem:
  read: [~/.gitconfig] # your name and address, for commits
  write: [~/project]
network:
  allow: ["pypi.org:443", "files.pythonhosted.org:443"] # for uvx
