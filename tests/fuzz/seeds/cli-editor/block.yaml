# c
filesystem:
  read: # d
    - ./a
  write: ./b
