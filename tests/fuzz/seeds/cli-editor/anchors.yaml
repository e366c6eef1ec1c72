filesystem: {write: &d [./a,
  ./b, # c
  ], read: *d}
