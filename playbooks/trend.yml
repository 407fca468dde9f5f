---
- name: Follow one fleet through many saved runs
  hosts: localhost:all  # No host is contacted. With localhost alone, --limit would skip the trend.
  gather_facts: false
  tags: [always]
  tasks:
    - name: Follow each part  # noqa: run-once[task]
      shakedown.fleet.trend:
      timeout: 0
      run_once: true
