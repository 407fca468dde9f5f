---
# The host win runs the PowerShell modules under pwsh, with stand-ins for diskspd and warp. Its disk is of the same
# class as the Linux disks and half as fast, so it would be the odd one out if diskspd were ranked against dd.
# It is no backup repository: fio's windowsaio exists only on Windows.
name: mixed
defaults:
  link: 200Mbit
hosts:
  linux:
    disks:
      - &disk {read: 60MB/s, write: 60MB/s, target: {class: hdd}}
      - *disk
      - *disk
  win:
    link: {send: 125Mbit, receive: 150Mbit}
    disks: [{read: 35MB/s, write: 25MB/s, mount: /mnt/R&D files, target: {class: hdd}}]
    vars:
      ansible_connection: pwsh_ssh
      ansible_pwsh_interpreter: "{{ lab_project }}/.tools/pwsh/bin/pwsh"
      shakedown_tool_paths:
        diskspd: "{{ lab_project }}/tests/support/standins/diskspd"
        warp: "{{ lab_project }}/tests/support/standins/warp"
        iperf3: /usr/bin/iperf3
      shakedown_aggregate: {size: 32MiB, tests: [random_read]}
      shakedown_job:
        command:
          - sh
          - -c
          - echo "$KEY" | grep 5f3a9c && dd if=/dev/zero of="$0" bs=1M count=64 oflag=direct
          - /mnt/R&D files/{variant}.vbk
        secret_env: {KEY: MARKED-secret-5f3a9c}
        reset: [rm, -f, "/mnt/R&D files/{variant}.vbk"]
        size: 64MiB
        tasks: [1]
groups:
  disk_hosts: all
  network_hosts: all
  s3_clients: [win]
  s3_servers: [linux]
  backup_repositories: [linux]
  backup_proxies: [win]
vars:
  shakedown_profile: smoke
  shakedown_tool_paths: {minio: "{{ lab_tools }}/minio"}
  shakedown_results_dir: /var/tmp/shakedown-lab/mixed/results
  shakedown_run: converge
  shakedown_disk: {size: 64MiB}
  shakedown_aggregate: {tests: [write]}
  shakedown_network: {tests: [throughput, latency]}
  shakedown_s3: {tests: [put]}
  shakedown_backup: {tests: [active_full], size: 32MiB, duration: 2s}
