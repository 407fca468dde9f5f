---
argument_specs:
  main:
    short_description: Install iozone where it can be had
    description:
      - Installs iozone on Linux and leaves the host's apt sources alone. Where it cannot be had, says so and goes on.
      - Installs nothing if the tool is there, C(shakedown_install) is false, or C(shakedown_tool_paths) names it.
    author: The shakedown.fleet contributors
    options:
      iozone_become:
        description: Become root to install on Linux, unless the user is root already.
        type: bool
        default: true
    examples: |
      - name: Install iozone where it can be had
        hosts: all
        gather_facts: false
        roles:
          - role: shakedown.fleet.iozone
