---
- name: Inspect every host, and put no load on any
  ansible.builtin.import_playbook: campaign.yml
  vars:
    __shakedown_only: [inspect]
