---
scenario:
  test_sequence: [create, prepare, converge, verify, destroy]
