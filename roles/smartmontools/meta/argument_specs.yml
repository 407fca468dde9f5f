---
argument_specs:
  main:
    short_description: Install smartmontools where it can be had
    description:
      - Installs smartctl on Linux and leaves its daemon, smartd, off. Where it cannot be had, says so and goes on.
      - Installs nothing if the tool is there, C(shakedown_install) is false, or C(shakedown_tool_paths) names
        C(smartctl).
    author: The shakedown.fleet contributors
    options:
      smartmontools_become:
        description: Become root to install on Linux, unless the user is root already.
        type: bool
        default: true
    examples: |
      - name: Install smartmontools where it can be had
        hosts: all
        gather_facts: false
        roles:
          - role: shakedown.fleet.smartmontools
