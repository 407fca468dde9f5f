# SPDX-License-Identifier: GPL-3.0-or-later
"""What to measure once more before a stage ends."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from ..model.measurement import Case, Measurement
from ..model.run import Run
from .limits import check_limits
from .link_speed import check_link_speeds
from .links import check_links
from .subjects import Subject, gather, history, is_disturbed, tries
from .suspects import is_long
from .targets import check_storage

MOST_SPREAD_TRIES = 2
_MOST_ATTEMPTS = 8  # Whatever their causes.
# A part that an earlier stage has convicted is not tried again.
_BUILDS_ON = {"aggregate": ("disk",), "backup": ("disk", "network")}


def to_remeasure(run: Run, stage: str) -> list[tuple[Case, str]]:
    """Cases with the cause for each. Record their attempts and ask again, until none is left."""
    if stage == "job":  # The user's own backups take hours, and are theirs to repeat.
        return []
    stages = (stage, *_BUILDS_ON.get(stage, ()))
    cases = {key: case for key, case in run.cases.items() if case.stage in stages and key in run.attempts}
    subjects = gather(run.hosts, replace(run, cases=cases).measurements())
    own = [subject for subject in subjects if subject.typical.stage == stage]
    links = check_links(run.hosts, subjects)
    outcome = check_storage(run.hosts, subjects)
    outcome += links
    outcome += check_limits(run.hosts, subjects)
    outcome += check_link_speeds(run.hosts, subjects, links.blamed())
    suspects = [repeat for suspect in outcome.suspects for repeat in suspect.rechecks(stage)]
    disturbed = [
        repeat
        for subject in own
        for repeat in subject.repeats
        if is_disturbed(run.hosts, repeat) and not tries(repeat, "other_load")
    ]
    wanted: dict[Hashable, str] = {}
    for cause, repeats in (("other_load", disturbed), ("suspect", suspects), ("spread", _strays(own))):
        for repeat in repeats:
            if len(history(repeat)) < _MOST_ATTEMPTS:
                wanted.setdefault(_measured_with(repeat), cause)
    causes = ((repeat, wanted.get(_measured_with(repeat))) for subject in own for repeat in subject.repeats)
    return [(cases[repeat.key], cause) for repeat, cause in causes if cause] if wanted else []


def _strays(subjects: Iterable[Subject]) -> Iterator[Measurement]:
    for subject in subjects:
        case = subject.typical
        if subject.should_settle:
            most = 1 if is_long(case) else MOST_SPREAD_TRIES
            yield from (repeat for repeat in subject.strays() if tries(repeat, "spread") < most)


def _measured_with(case: Case) -> Hashable:
    """An S3 client measured alone would have the store to itself."""
    return (case.test, tuple(sorted(case.params.items())), case.repeat) if case.stage == "s3" else case.key
