---
- name: Remove what earlier runs left
  hosts: ~^(disk_hosts|network_hosts|s3_clients|s3_servers|backup_repositories|backup_sources|backup_proxies)$
  gather_facts: false
  vars:
    ansible_pipelining: "{{ shakedown_pipelining | default(true) }}"
  tasks:
    # Servers go last, so that clients can still remove their buckets.
    - name: Clean the S3 clients
      shakedown.fleet.cleanup:
        force: "{{ shakedown_force | default(false) }}"
      when: "'s3_clients' in group_names"

    - name: Clean the other hosts
      shakedown.fleet.cleanup:
        force: "{{ shakedown_force | default(false) }}"
      when: "'s3_clients' not in group_names"
