---
- name: Publish a summary for AWX  # noqa: run-once[task]
  ansible.builtin.set_stats:
    data:
      shakedown: "{{ __shakedown_result.summary }}"
    per_host: false
    aggregate: false
  run_once: true

- name: Fail unless the verdict is pass
  ansible.builtin.fail:
    msg: "The verdict is {{ __shakedown_result.summary.verdict }}. See {{ __shakedown_result.summary.report }}"
  when: inventory_hostname in __shakedown_result.failing
  any_errors_fatal: true
