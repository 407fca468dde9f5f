---
name: installers
defaults:
  link: 1Gbit
hosts:
  asroot:
    without: [fio, iperf3, libiperf0, iperf, iozone3]
  withsudo:
    user: bench
    without: [fio, iperf3, libiperf0, iperf, iozone3]
  offline:
    without: [iperf3, libiperf0, iperf, iozone3]
  stranded:
    without: [fio, iozone3]
groups:
  connected: [asroot, withsudo]
vars:
  ansible_pipelining: true
