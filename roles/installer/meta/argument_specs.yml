---
# The entry points are install and gather. They have no specification, because checking a description
# would evaluate the parts of it that need facts, and facts are not gathered while the tool is there.
argument_specs:
  main:
    short_description: Install a tool from its description (private)
    description: Used by this collection's installer roles. It may change in any release.
    author: The shakedown.fleet contributors
    options: {}
