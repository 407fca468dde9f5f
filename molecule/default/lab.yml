---
# Three hosts whose disks and links all differ. Each disk is a class of its own, so none is the odd one out.
name: default
hosts:
  a:
    link: 400Mbit
    disks:
      - {read: 60MB/s, write: 40MB/s, fs: xfs, target: {class: a1}}
      - {read: 30MB/s, write: 50MB/s, target: {class: a2}}
  b:
    link: 200Mbit
    disks: [{read: 25MB/s, write: 70MB/s, target: {class: b1}}]
  c:
    link: 100Mbit
    disks: [{read: 80MB/s, write: 30MB/s, target: {class: c1}}]
  store:
    link: 400Mbit
    disks: [{read: 100MB/s, write: 100MB/s}]
groups:
  disk_hosts: [a, b, c]
  network_hosts: [a, b, c]
  s3_clients: [c]
  backup_repositories: [a, b, c]
vars:
  shakedown_profile: smoke
  shakedown_tool_paths: {fio: "{{ lab_tools }}/fio", minio: "{{ lab_tools }}/minio"}
  shakedown_results_dir: /var/tmp/shakedown-lab/default/results
  shakedown_run: converge
  shakedown_disk: {size: 96MiB}
  shakedown_aggregate: {size: 96MiB}
  shakedown_network: {tests: [throughput, latency, fan_in]}
  shakedown_s3: {endpoints: store:9000, access_key: lab-user, secret_key: MARKED-secret-5f3a9c, objects: 16}
  shakedown_backup:
    tests: [active_full, synthetic_full, reverse_incremental, forever_forward, restore, verify, fast_clone]
    size: 64MiB
