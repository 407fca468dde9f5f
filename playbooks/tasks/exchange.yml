---
- name: Hand out work and fetch results
  shakedown.fleet.exchange:
    folder: "{{ __shakedown_run.folder }}"
  tags: [always]

- name: Record the results and plan what comes next  # noqa: run-once[task]
  shakedown.fleet.conduct:
    step: advance
    folder: "{{ __shakedown_run.folder }}"
    stage: "{{ __shakedown_stage | default(omit) }}"
  run_once: true
  register: __shakedown_next
  tags: [always]
