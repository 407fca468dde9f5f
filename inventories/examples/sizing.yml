# yaml-language-server: $schema=../../schemas/settings.schema.json
---
# Will the nightly backup fit its window, and what holds it back: the sources, the network or the repository?
all:
  vars:
    ansible_become: true
    shakedown_profile: quick

# Where the data is read from. The tests read files of their own, never yours.
backup_sources:
  hosts:
    files1: {ansible_host: 203.0.113.11}
    files2: {ansible_host: 203.0.113.12}
  vars:
    shakedown_targets: [/srv/data]
    shakedown_repository: repo1

backup_repositories:
  hosts:
    repo1:
      ansible_host: 203.0.113.21
      # With the RAID controller's cache given, a test that is too small to get past it is flagged.
      shakedown_targets:
        - {path: /mnt/backup, cache: 8GiB}
      shakedown_backup:
        size: 64GiB
        streams: auto  # Add streams until gains stop.
      shakedown_workload:
        size: 40TB
        change_rate: 5%
        reduction: 2x
        retention: 14d
        window: 8h
        restore_time: 24h
