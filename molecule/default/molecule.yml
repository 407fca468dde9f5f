---
scenario:
  test_sequence: [destroy, create, prepare, converge, verify, destroy]
