---
__minio_paths: "{{ shakedown_tool_paths | default({}) }}"
__minio_named: "{{ (__minio_paths | from_yaml if __minio_paths is string else __minio_paths).minio | default('') }}"
__minio_fetches: >-
  {{ not __minio_named and not ansible_check_mode and shakedown_install | default(true) | bool
     and (minio_url or minio_file) is truthy }}
