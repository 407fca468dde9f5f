# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks that may ask for a part to be measured again, in their order, and what they share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ..model.host import Host
from ..model.measurement import Measurement
from ..model.report import Figure
from ..model.run import Run
from ..model.sizing import Sizing
from ..stages.registry import STAGES
from .limits import Applied, check_limits
from .links import check_links
from .subjects import Subject, gather
from .suspects import CheckResult
from .targets import check_targets


@dataclass(kw_only=True)
class Review:
    """A run's subjects, with what the general checks found. Each stage's own checks start from this."""

    run: Run
    subjects: list[Subject]
    of_targets: CheckResult  # Against their peers.
    of_links: CheckResult
    criteria: Applied
    of_stages: CheckResult = field(default_factory=CheckResult)
    sizing: Sizing = field(default_factory=Sizing)

    @property
    def hosts(self) -> Mapping[str, Host]:
        return self.run.hosts

    @property
    def results(self) -> tuple[CheckResult, ...]:
        return self.of_targets, self.of_links, self.of_stages, self.criteria

    @cached_property
    def figures(self) -> tuple[Figure, ...]:
        """Not to be used before every stage's `check` has run, because those add to the subjects."""
        return tuple(subject.figure() for subject in self.subjects)

    def concluded_figures(self) -> tuple[Figure, ...]:
        """With the limits that stages have since held them to."""
        pairs = zip(self.figures, self.subjects, strict=True)
        return tuple(one if one.has_limit == own.has_limit else own.figure() for one, own in pairs)

    def of_stage(self, name: str) -> list[Subject]:
        return [subject for subject in self.subjects if subject.typical.stage == name]


def review_of(run: Run, measurements: Iterable[Measurement]) -> Review:
    subjects = gather(run.hosts, measurements)
    for stage in STAGES.values():
        stage.distrust(run, subjects)
    review = Review(
        run=run,
        subjects=subjects,
        of_targets=check_targets(run.hosts, subjects),
        of_links=check_links(run.hosts, subjects),
        criteria=check_limits(run.hosts, subjects),
    )
    for stage in STAGES.values():
        review.of_stages += stage.check(review)
    return review
