---
ansible:
  env:
    ANSIBLE_CONNECTION_PLUGINS: ${MOLECULE_PROJECT_DIRECTORY}/tests/support/connection_plugins
