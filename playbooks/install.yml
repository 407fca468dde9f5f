---
- name: Install the tools that a campaign needs, and test nothing
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only_installs: true
