"""Run folders as a campaign leaves them, made from a simulated fleet."""

from ansible_collections.shakedown.fleet.plugins.plugin_utils.engine.publish import publish, publish_again
from ansible_collections.shakedown.fleet.plugins.plugin_utils.engine.rules import Given, given_by

from tests.support.judging import fleet
from tests.support.simulate import write_journal


def finished(folder, *faults, stages="disk", hosts=4, **variables):
    write_journal(fleet(stages, *faults, hosts=hosts, variables=variables, name=folder.name), folder)
    publish(folder)
    return folder


def reported(folder, inventory=None, **typed):
    """What the `report` playbook does, with `typed` after -e. Returns the report and the warnings."""
    return publish_again(folder, Given(lambda host: given_by((inventory or {}) | typed), tuple(typed)))
