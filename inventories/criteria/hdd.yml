---
# A repository of hard disks, one to a target.
# For a RAID volume, keep these rates: one stream keeps only a few of its members busy. Hold the array as a whole to
# peak_write and peak_read, at about 70% of the rate times its data disks, or to what its controller can carry.
# These are starting points, not a standard: put in what your supplier promised.
# Copy this into group_vars, or pass it with -e @inventories/criteria/hdd.yml. It applies to targets of class hdd:
#
#   shakedown_targets:
#     - {path: /mnt/disk1, class: hdd}
shakedown_criteria:
  # Each target by itself, with one stream.
  - {stage: disk, test: write, class: hdd, min: 150MB/s}
  - {stage: disk, test: read, class: hdd, min: 150MB/s}
  # Effective rates: data protected per second. A synthetic full reads and writes each block, so it gets half at best.
  - {stage: backup, test: active_full, class: hdd, min: 100MB/s}
  - {stage: backup, test: synthetic_full, class: hdd, min: 15MB/s}
  - {stage: backup, test: restore, class: hdd, min: 100MB/s}
  # 99 of 100 requests of a lone restore finish within this time.
  - {stage: backup, test: restore, class: hdd, metric: latency_p99_s, max: 200ms, where: "params.streams == `1`"}
