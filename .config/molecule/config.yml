---
# Shared by every scenario. The lab.yml beside a scenario must be named after the scenario's folder.
prerun: false
ansible:
  cfg:
    ssh_connection:
      pipelining: true
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
  executor:
    args:
      ansible_playbook:
        - --inventory=/var/tmp/shakedown-lab/${MOLECULE_SCENARIO_NAME}/inventory.yml
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
verifier:
  name: testinfra
  options:
    ansible-inventory: /var/tmp/shakedown-lab/${MOLECULE_SCENARIO_NAME}/inventory.yml
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
