# SPDX-License-Identifier: GPL-3.0-or-later
"""Disks and links against their peers, and their rates over time."""

from __future__ import annotations

from collections.abc import Sequence

from ...model import human
from ...model.measurement import Measurement
from ...model.report import Figure
from .. import charts
from ..blocks import Block, Cell, Group, Section, Table, rest, table
from ..index import LOW, ReportIndex, is_low
from ..results import FleetResult, caveats, grouped, headlines, name_of
from ..text import spaced

_BARS = 16
_OUTLIERS = 8
_CHARTS = 12
_HEAT_HOSTS = 16
_NOTABLE = 0.05
_TIMELINES = 6


def disks(index: ReportIndex) -> Section:
    alone, together = index.stage("disk"), index.stage("aggregate")
    lead = "Each part against like hardware and against its limit, the slowest first."
    blocks = [ranked("Each target by itself", index, alone), ranked("All targets at once", index, together)]
    return Section("disks", "Disks", lead, blocks)


def network(index: ReportIndex) -> Section:
    links = index.stage("network", "throughput")[:_CHARTS]
    pictures: list[Block] = [ranking(index, result) for result in links]
    fan_ins = [figure for result in index.stage("network", "fan_in") for figure in result.figures]
    pictures += [shares(index, figure, f"Fan-in to {figure.peer}") for figure in fan_ins[:4]]
    maps = [_heat_map(index, result) for result in links]
    lead = "Rates are what the application received, which is at best about 94 to 99% of a link's speed."
    return Section("network", "Network", lead, [*maps, Group("", pictures, rest(len(fan_ins), 4)), _latency(index)])


def over_time(index: ReportIndex) -> Section:
    """The figures that findings name, then the slowest part of each test."""
    named = [figure for figure in index.report.figures if index.state(figure)]
    slowest = [result.worst for result, _ in headlines(index.results)]
    figures = [figure for figure in (*named, *slowest) if len(index.typical(figure).series) > 2]
    figures.sort(key=lambda figure: not _fell(index.typical(figure).series))
    distinct = [alike[0] for alike in grouped(figures, lambda f: (f.stage, f.peer or f.host, f.target)).values()]
    lead = "By the hosts' own counters: rates that fell, parts that findings name, and the slowest of each stage."
    return Section("time", "Rate over time", lead, [Group("", [_timeline(index, f) for f in distinct[:_TIMELINES]])])


def ranked(title: str, index: ReportIndex, results: Sequence[FleetResult]) -> Group:
    """A chart for each test. Tests that only one part took share a chart, since a lone bar shows nothing."""
    pictures = [ranking(index, result) for result in results if len(result.figures) > 1]
    lone = grouped((result.worst for result in results if len(result.figures) == 1), name_of)
    pictures += [_by_test(index, name, figures) for name, figures in list(lone.items())[:_CHARTS]]
    count = sum(len(result.figures) > 1 for result in results) + len(lone)
    return Group(title, pictures[:_CHARTS], rest(count, _CHARTS))


def _by_test(index: ReportIndex, name: str, figures: Sequence[Figure]) -> charts.Bars:
    rows = [_bar(index, figure, Cell(spaced(figure.test))) for figure in figures]
    subtitle = "; ".join(dict.fromkeys(map(method, figures)))
    return charts.bars(name, subtitle, rows, note=caveats(index.report, figures))


def _bar(index: ReportIndex, figure: Figure, label: Cell) -> charts.Bar:
    value = index.cell(figure, _against_peers(figure))
    return charts.Bar(label, value, figure.median, figure.peer_median, figure.required, not figure.distrusted)


def ranking(index: ReportIndex, result: FleetResult) -> charts.Bars:
    """A bar for each part. Of many parts: a histogram, and bars for the outliers and the slowest."""
    figures, among, note = list(result.figures), [], ""
    if len(figures) > _BARS:
        among = [figure.median for figure in figures if not figure.distrusted]
        urgent = sorted(figures, key=lambda f: (index.state(f) != "fail", not is_low(f), not f.distrusted))
        note = f"The median of all {len(figures):,} is {result.say(result.median)}. Bars: the outliers."
        figures = sorted(urgent[:_OUTLIERS], key=lambda figure: figure.median)
    mixed = len({figure.like for figure in figures} - {None}) > 1
    rows = [_bar(index, f, Cell(name_of(f), (f.like or "") if mixed else "")) for f in figures]
    note = f"{note} {caveats(index.report, figures)}".strip()
    return charts.bars(result.name.capitalize(), method(result.worst), rows, among=among, say=result.say, note=note)


def shares(index: ReportIndex, total: Figure, title: str) -> charts.Bars:
    """A total and its parts, from the repeat nearest the median."""
    parts = sorted(index.typical(total).parts.items(), key=lambda part: part[1])
    rows = [
        charts.Bar(Cell(name), Cell(human.quantity(total.metric, value, total.stage), href=index.link(total)), value)
        for name, value in parts[:_BARS]
    ]
    whole = charts.Bar(Cell("Together"), index.cell(total), total.median, limit=total.required)
    return charts.bars(title, method(total), [whole, *rows], note=rest(len(parts), _BARS))


def method(figure: Figure) -> str:
    return ", ".join(filter(None, (figure.tool, human.params(figure.params))))


def _against_peers(figure: Figure) -> str:
    gap = figure.median / figure.peer_median - 1 if figure.peer_median else 0
    return f"{gap:+.0%}".replace("-", "\N{MINUS SIGN}") if abs(gap) >= _NOTABLE else ""


def _ends(links: Sequence[Figure]) -> list[str]:
    return list(dict.fromkeys(name for figure in links for name in (figure.host, figure.peer) if name))


def _heat_map(index: ReportIndex, result: FleetResult) -> charts.Heat:
    hosts = _ends(result.figures)
    suspects = set(_ends([figure for figure in result.figures if is_low(figure)] or [result.worst]))
    nearest = sorted(result.figures, key=lambda f: (not is_low(f), not {f.host, f.peer} & suspects))
    names = sorted(_ends(nearest)[:_HEAT_HOSTS])
    links = {(figure.host, figure.peer): figure for figure in result.figures}
    typical = result.median
    unit, bits = ("Gbit/s", 1e9) if typical * 8 >= 1e9 else ("Mbit/s", 1e6)

    def cell(sender: str, receiver: str) -> Cell | None:
        if not (figure := links.get((sender, receiver))):
            return None
        ratio = figure.median / (figure.peer_median or typical or 1)
        slow = is_low(figure)
        value, told = human.number(figure.median * 8 / bits), f"{name_of(figure)}: {result.say(figure.median)}"
        return Cell(value, told, index.link(figure), "slow" if slow else None, min(1, max(0, 2 * (1 - ratio))))

    note = f"▼ marks a link below its limit, or more than {1 - LOW:.0%} under the median of like links. "
    note += "A slow row points at the sender, and a slow column at the receiver. An empty cell has no figure."
    if len(hosts) > len(names):
        note += f" Of {len(hosts):,} hosts, these {len(names)} are on or near the slowest links."
    rows = [(sender, [cell(sender, receiver) for receiver in names]) for sender in names]
    return charts.Heat(f"Links, in {unit}", f"From row to column. {method(result.worst)}", names, rows, note)


def _latency(index: ReportIndex) -> Table:
    def trouble(figure: Figure) -> tuple[float, ...]:
        metrics = index.typical(figure).metrics
        return (metrics.get("path_mtu", 0) < metrics.get("mtu", 0), metrics.get("loss", 0), figure.median)

    def row(figure: Figure) -> list[Cell | str]:
        metrics = index.typical(figure).metrics
        sizes = [f"{metrics[name]:,.0f} B" if name in metrics else "" for name in ("mtu", "path_mtu")]
        return [name_of(figure), index.cell(figure), *quantities(metrics, "latency_p99_s", "loss"), *sizes]

    figures = [figure for result in index.stage("network", "latency") for figure in result.figures]
    head = ("Path", ">Round trip", ">99th percentile", ">Loss", ">Sender's MTU", ">Path MTU")
    return table("Latency, the worst first", head, sorted(figures, key=trouble, reverse=True), row, limit=_OUTLIERS)


def quantities(metrics: dict[str, float], *names: str) -> list[str]:
    return [human.quantity(name, metrics[name]) if name in metrics else "" for name in names]


def _fell(series: Sequence[float]) -> bool:
    half = len(series) // 2
    return sum(series[-half:]) < LOW * sum(series[:half])


def _timeline(index: ReportIndex, figure: Figure) -> charts.Lines:
    scale = 8 if figure.stage == "network" else 1  # So that the axis is round in the unit that it shows.

    def line(item: Measurement) -> charts.Line:
        step = ((item.ended or 0) - (item.started or 0)) / len(item.series)
        points = [((at + 0.5) * step, rate * scale) for at, rate in enumerate(item.series)]
        return charts.Line(Cell(f"repeat {item.repeat}", href=index.link(figure)), points)

    return charts.timeline(
        name_of(figure),
        f"{figure.stage} {spaced(figure.test)}: {method(figure)}",
        [line(item) for item in index.repeats(figure) if item.series][:5],
        say_x=human.duration,
        say_y=lambda rate: human.quantity("bytes_per_s", rate / scale, figure.stage),
    )
