---
- name: Run the network stage alone
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [network]
