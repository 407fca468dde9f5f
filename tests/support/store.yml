---
- name: Start or stop an S3 server that campaigns take for the user's own
  hosts: "{{ store | default([]) }}"
  gather_facts: false
  roles:
    - shakedown.fleet.minio
