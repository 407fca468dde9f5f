---
# The entry points are install and gather. They have no specification, because checking a description
# would evaluate the parts of it that need facts, and facts are not gathered while the tool is there.
argument_specs:
  main:
    short_description: Install a tool from its description (private)
    description: Used by this collection's installer roles. It may change in any release.
    author: The shakedown.fleet contributors
    options: {}
    examples: |
      - name: Install fio, from within its own role
        ansible.builtin.import_role:
          name: shakedown.fleet.installer
          tasks_from: install
        vars:
          _installer_tool: "{{ __fio_tool }}"
