---
# ansible-playbook query-report.yml -e run_folder=results/vendor-a
- name: Pick figures from a report
  hosts: localhost
  gather_facts: false
  vars:
    report: "{{ lookup('ansible.builtin.file', run_folder | realpath ~ '/report.json') | from_json }}"
  tasks:
    - name: Show each disk's write rate, slowest first
      ansible.builtin.debug:
        msg: "{{ report | community.general.json_query(wanted) }}"
      vars:
        wanted: >-
          measurements[?stage == 'disk' && test == 'write' && status == 'ok']
          | sort_by(@, &metrics.bytes_per_s)[].{host: host, target: target, bytes_per_s: metrics.bytes_per_s}

    - name: Show what failed
      ansible.builtin.debug:
        msg: "{{ report | community.general.json_query(wanted) }}"
      vars:
        wanted: findings[?severity == 'fail'].message
