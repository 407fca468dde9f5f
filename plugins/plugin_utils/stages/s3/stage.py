# SPDX-License-Identifier: GPL-3.0-or-later
"""Stage s3: what does the object store deliver?"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, cast

from ...judge.review import Review
from ...judge.selection import is_of_link, reads
from ...model.codec import encode
from ...model.definition import PartKind
from ...model.host import Host
from ...model.measurement import Case, Measurement
from ...model.report import Finding, Unjudged
from ...model.stated import Counterpart, Stated
from ...model.states import Fault, Status
from ...plan.fleet import Fleet
from ...plan.forecast import rehearse
from ...plan.phase import Phase
from ...render.blocks import Section
from ...render.index import ReportIndex
from ...settings.rules import Criterion
from ...tools.base import S3Tool, Tool
from ...tools.registry import TOOLS
from ..base import Inventory, Stage
from . import minio, plan
from .cases import cases, companion_key
from .checks import check_store, is_remote, marked, not_locked, unjudged_store
from .counterpart import counterpart_of
from .definitions import BATCH_DELETE, LOCKABLE, LOCKED, PUT, TESTS, WAITS
from .findings import KINDS
from .preflight import describe_store, server_problems, space_on_servers, store_problems
from .report import s3_section
from .settings import PROFILES, S3Variables, s3_settings

_SECRETS = ("access_key", "secret_key", "session_token")


class S3Stage(Stage):
    name = "s3"
    title = "S3"
    position = 40
    part = PartKind.STORE
    tests = TESTS
    finding_kinds = KINDS
    group = "s3_clients"
    server_group = "s3_servers"
    other_groups = ("s3_servers",)
    variables = S3Variables
    profiles = PROFILES
    portable_settings = ("tool", "tests", "duration", "object_sizes", "concurrency", "objects", "batch", "object_lock")
    free_settings = ("insecure", "authority", "virtual_host", "session_token")
    helper_programs: ClassVar = {"minio": ("minio_url", "minio_file")}
    varied_params = ("object_size", "concurrency", LOCKED)
    key_figures: ClassVar = {"put": "S3 PUT"}
    spare_figures: ClassVar = {"get": "S3 GET"}

    def uses_targets(self, host: Host) -> bool:
        return self.server_group in host.groups and not s3_settings(host).endpoints

    def servers(self, fleet: Fleet) -> list[Host]:
        return minio.servers(fleet)

    def writes_to(self, host: Host) -> tuple[str, ...]:
        return () if s3_settings(host).endpoints else self.other_groups

    def portable_names(self, settings: Any) -> tuple[str, ...]:
        is_used = {"batch": BATCH_DELETE.name in settings.tests, "object_lock": settings.object_lock}
        return tuple(name for name in self.portable_settings if is_used.get(name, True))

    def secrets(self, given: Mapping[str, object]) -> dict[str, str]:
        # `echo KEY | ansible-vault encrypt_string` encrypts the line end too.
        found = {name: f"{given[name]}".strip() for name in _SECRETS if given.get(name) is not None}
        # Lasting keys can clean up after temporary ones.
        return {"session_token": ""} | found if found else {}

    def counterpart(self, stated: Stated) -> Counterpart | None:
        return counterpart_of(stated)

    def can_use(self, tool: Tool) -> bool:
        return isinstance(tool, S3Tool) and PUT.name in tool.s3_tests

    def tool_obstacle(self, host: Host, tool: Tool) -> str | None:
        own, settings = cast(S3Tool, tool), s3_settings(host)
        if settings.endpoints and settings.session_token and (reason := own.unfit_for_tokens(host)):
            return f"{reason}: install a newer one, or give keys that need no shakedown_s3.session_token"
        return own.unfit_for_stores(host)

    def fleet_problems(self, fleet: Fleet, inventory: Inventory) -> Iterator[str]:
        return store_problems(fleet, inventory)

    def plan_problems(self, fleet: Fleet, cases: Sequence[Case]) -> Iterator[str]:
        for server in (host for host in self.servers(fleet) if not host.unreachable):
            yield from (f"{server.name}: {problem}" for problem in server_problems(server))

    def space_needed(self, fleet: Fleet, cases: Sequence[Case]) -> Iterator[tuple[str, Sequence[str], float]]:
        return space_on_servers(fleet, cases)

    def describe(self, fleet: Fleet, cases: Sequence[Case]) -> Iterator[str]:
        return describe_store(fleet, cases)

    def count_cases(self, fleet: Fleet) -> int:
        if not (clients := fleet.group(self.group)):
            return 0
        settings = s3_settings(clients[0])
        tests = len(settings.tests) + settings.object_lock * len(set(settings.tests) & set(LOCKABLE))
        variants = tests * len(settings.object_sizes) * len(settings.concurrency)
        return clients[0].settings.repeats * variants * (len(clients) + 1)

    def cases(self, fleet: Fleet) -> list[Case]:
        return cases(fleet)

    def ruled_out(self, fleet: Fleet, case: Case) -> Measurement | None:
        if case.test in cast(S3Tool, TOOLS[case.tool]).s3_tests:
            return None
        return case.ended_as(
            status=Status.SKIPPED, fault=Fault.UNSUPPORTED, reason=f"{case.tool} has no {case.test} test"
        )

    def companion_key(self, case: Case) -> Hashable:
        return companion_key(case)

    def phases(self, fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
        return plan.phases(fleet, wanted)

    def play_variables(self, fleet: Fleet, cases: Sequence[Case]) -> dict[str, object]:
        """For the role `minio`, if the run needs a throwaway server and all its hosts answer."""
        layout = minio.cluster(fleet)
        if not layout or any(server.unreachable for server in self.servers(fleet)):
            return {"hosts": []}
        lifetime = plan.lifetime(rehearse(fleet, self.name, cases))
        return {"hosts": [node.host for node in layout.nodes], "lifetime": round(lifetime), **encode(layout)}

    def metrics(self, case: Case) -> tuple[str, ...]:
        return tuple(name for name in case.definition.metrics if case.host or name not in WAITS)

    def criterion_fits(self, criterion: Criterion, case: Case) -> bool:
        """Rates are the total's, and waits and shares of a link each client's, unless `where` chooses for itself."""
        if reads(criterion) & {"host", "members"}:
            return True
        return (case.host is not None) == (criterion.metric in WAITS or is_of_link(criterion))

    def crosses_link(self, hosts: Mapping[str, Host], case: Case) -> bool:
        return is_remote(hosts, case)

    def conclude(self, review: Review) -> Iterator[Finding]:
        yield from not_locked(review)
        yield from marked(review)
        yield from check_store(review.hosts, review.subjects)

    def unjudged(self, review: Review) -> Iterator[Unjudged]:
        return unjudged_store(review.hosts, review.subjects)

    def sections(self, index: ReportIndex) -> Iterator[Section]:
        yield s3_section(index)

    def hidden_method(self, settings: Mapping[str, Any], same_test: Sequence[Measurement]) -> dict[str, object]:
        """Concurrency is per client, so more clients are a heavier load."""
        overwrites = (same_test[0].test, same_test[0].tool) == (PUT.name, "fio")  # Unless object_lock is set.
        names = ("objects", "object_lock") if overwrites else ("objects",)
        return {name: settings[name] for name in names if name in settings} | {
            "clients": max(len(measurement.members) for measurement in same_test)
        }


STAGE = S3Stage()
