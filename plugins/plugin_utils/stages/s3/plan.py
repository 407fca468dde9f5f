# SPDX-License-Identifier: GPL-3.0-or-later
"""A bucket of the run's own, objects to work on, then all clients on the shared clock."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import cast

from ...model.grouping import grouped
from ...model.host import Host
from ...model.job import Step
from ...model.measurement import Case
from ...model.states import Fault
from ...plan import tool_choice
from ...plan.fleet import Fleet, nics, repeats, short_hash
from ...plan.phase import Phase, PhaseBuilder, Trial, start_tolerance
from ...tools import scripts
from ...tools.base import Action, S3Actions, S3Tool, S3Work, Store
from ...tools.registry import TOOLS
from . import minio
from .settings import s3_settings

_ANSWER_WITHIN = 45
_SERVER_START = 60


def cases(fleet: Fleet) -> list[Case]:
    clients = fleet.group("s3_clients")
    if not clients:
        return []
    settings, tool = s3_settings(clients[0]), tool_choice.choose(clients, "s3")
    duration = max(settings.duration, cast(S3Tool, tool).shortest_s3_test)
    ready = tuple(host.name for host in clients if not host.unreachable and not tool_choice.obstacle(host, tool, "s3"))
    subjects = [(host.name, ()) for host in clients] + [(None, ready or tuple(host.name for host in clients))]
    return [
        Case(
            stage="s3",
            test=test,
            tool=tool.name,
            host=host,
            members=members,
            params={"object_size": size, "concurrency": concurrency, "duration": duration, "objects": settings.objects},
            repeat=repeat,
        )
        for repeat in repeats(clients[0])
        for size in settings.object_sizes
        for concurrency in settings.concurrency
        for test in settings.tests
        for host, members in subjects
    ]


def companion_key(case: Case) -> Hashable:
    """Equal for the clients' cases and the total of one test."""
    return (case.test, tuple(case.params.items()), case.repeat)


def phases(fleet: Fleet, wanted: Sequence[Case]) -> list[Phase]:
    clients = [fleet.hosts[name] for name in dict.fromkeys(case.host for case in wanted) if name]
    store = store_of(fleet, clients[0])
    tests = list(grouped(wanted, companion_key).values())
    actions = [
        {case.host: _actions(fleet, store, case, number) for case in same if case.host}
        for number, same in enumerate(tests)
    ]
    # After a late start, each test gets a start of its own, so that none waits on the one before.
    batches = [[pair] for pair in zip(tests, actions, strict=True)]
    if not fleet.has_met(Fault.LATE, wanted):
        batches = [[pair for batch in batches for pair in batch]]
    work = [_preparation(store, clients, wanted[0].tool, actions), *(_tests(fleet, batch) for batch in batches)]
    every = [_bucket(fleet, store, clients[0], lifetime(work)), *work]
    return [replace(phase, generated_keys=bool(minio.cluster(fleet))) for phase in every]


def lifetime(work: Sequence[Phase]) -> float:
    """After this long, a bucket or a throwaway server removes itself, should the controller be gone."""
    return 4 * sum(phase.seconds for phase in work) + 3600


def store_of(fleet: Fleet, client: Host) -> Store:
    settings, cluster = s3_settings(client), minio.cluster(fleet)
    return Store(
        endpoints=cluster.endpoints if cluster else settings.endpoints,
        tls=bool(settings.tls),
        # The throwaway server's certificate is the run's own, and neither tool takes another authority.
        insecure=settings.insecure or bool(cluster),
        region=settings.region,
        bucket=(not cluster and settings.bucket) or f"shakedown-{fleet.run.header.id}-{fleet.wave}",
    )


def _root(fleet: Fleet) -> str:
    return f"shakedown-{fleet.run.header.id}/"


def _actions(fleet: Fleet, store: Store, case: Case, number: int) -> S3Actions:
    host, params = fleet.hosts[str(case.host)], case.params
    own = f"{_root(fleet)}{short_hash(host.name)}"
    work = S3Work(
        host=host,
        index=[client.name for client in fleet.group("s3_clients")].index(host.name),
        store=store,
        prefix=f"{own}/{case.test}{number:04}",
        stock=f"{own}/stock{params['object_size']}x{params['concurrency']:04}",
        test=case.test,
        **params,
    )
    return cast(S3Tool, TOOLS[case.tool]).s3_actions(work)


def _bucket(fleet: Fleet, store: Store, owner: Host, lifetime: float) -> Phase:
    """One client makes the bucket, and removes it when it is stopped or its time is up."""
    builder, wait = PhaseBuilder(), _SERVER_START if minio.cluster(fleet) else 0
    borrowed = store.bucket == s3_settings(owner).bucket
    step = scripts.bucket_step(owner, store, "adopt" if borrowed else "create", deadline=_ANSWER_WITHIN + wait)
    made = builder.add_steps(owner, "bucket", [replace(step, env={"S3_WAIT": str(wait)})])
    builder.preparations.append(made)
    if minio.cluster(fleet):
        return builder.build()  # The bucket goes with the server.
    removal = scripts.bucket_step(owner, store, *(["sweep", _root(fleet)] if borrowed else ["remove"]), deadline=3600)
    builder.undo(owner, replace(removal, label=f"{'objects in ' if borrowed else ''}bucket {store.bucket}"), made)
    return builder.build(linger=lifetime)


def _preparation(store: Store, clients: Sequence[Host], tool: str, actions: Sequence[dict[str, S3Actions]]) -> Phase:
    """The tools explain failures badly, so each client first tries each endpoint with a plain request."""
    builder = PhaseBuilder()
    for host in clients:
        last: tuple[str, ...] = ()
        todo = [
            Action(steps=(scripts.bucket_step(host, store, "reach", deadline=_ANSWER_WITHIN, endpoint=n),), seconds=0.3)
            for n in range(len(store.endpoints))
        ]
        probes = len(todo)
        for action in (action for test in actions if host.name in test for action in test[host.name].prepare):
            todo += [] if action in todo else [action]
        for index, action in enumerate(todo):
            part = builder.add_action(host, action, tool if index >= probes else None, needs=last)
            builder.preparations.append(part)
            last = part.steps
    return builder.build()


def _tests(fleet: Fleet, batch: Sequence[tuple[list[Case], dict[str, S3Actions]]]) -> Phase:
    builder, at, end = PhaseBuilder(), 0.0, 0.0
    layout, clients = minio.cluster(fleet), {name for _, actions in batch for name in actions}
    drives = {node.host: builder.use(fleet.hosts[node.host], node.targets) for node in (layout.nodes if layout else ())}
    # Clients cannot tell that the throwaway server has lost a drive.
    watch = Step(argv=(), deadline=sum(_longest(actions) for _, actions in batch))
    servers = [name for name in drives if name not in clients]
    guards = tuple(builder.add_steps(fleet.hosts[name], "watch", [watch], targets=drives[name]) for name in servers)
    for same, actions in batch:
        parts, duration = [], same[0].params["duration"]
        for name, own in actions.items():
            host = fleet.hosts[name]
            timing = {"at": at, "tolerance": start_tolerance(host, duration)}
            part = builder.add_action(host, own.test, None, nics=nics(host), targets=drives.get(name, ()), **timing)
            after = [step for action in own.after for step in builder.add_action(host, action, None).steps]
            parts.append(replace(part, steps=(*part.steps, *after)))
        builder.trials.append(Trial(cases=tuple(same), measuring=tuple(parts), guards=guards))
        end = at + (0 if same[0].definition.ends_early else duration)
        at += max(sum(action.seconds for action in (own.test, *own.after)) for own in actions.values())
        # Each step after a test may have to start PowerShell.
        at += max(2 * len(own.after) * (fleet.hosts[name].facts.system == "windows") for name, own in actions.items())
    return builder.build(ends_at=end, watchers=servers)


def _longest(actions: dict[str, S3Actions]) -> float:
    return max(sum(step.deadline for each in (own.test, *own.after) for step in each.steps) for own in actions.values())
