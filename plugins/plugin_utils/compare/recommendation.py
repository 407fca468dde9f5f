# SPDX-License-Identifier: GPL-3.0-or-later
"""What to do, in plain sentences. A pass comes first, then the workload, and only then speed and price."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model import human
from ..model.comparison import MODEL, Comparison, Contender, Row
from ..model.states import Verdict
from ..render.text import shorten, spaced

_MOST_PAIRS = 6
_SAME_PRICE = 1.01


def with_recommendation(comparison: Comparison) -> Comparison:
    runs = comparison.runs
    chosen, advice = (None, _on_the_change(comparison)) if comparison.baseline else _advice(comparison)
    if chosen and not chosen.fit_for_sign_off:
        advice += " Its run is not fit for sign-off, so test the delivery in full."
    pairs = itertools.islice(itertools.combinations(runs, 2), _MOST_PAIRS)
    speeds = [text for pair in pairs for text in _speed(comparison.rows, *pair)]
    grounds = (*map(_verdict, runs), *speeds, *_workload(runs), *_price(runs))
    return replace(comparison, recommended=chosen.name if chosen else None, recommendation=(advice, *grounds))


def _on_the_change(comparison: Comparison) -> str:
    if comparison.regressed:
        return f"Look into {human.plural(len(comparison.regressions), 'regression')} against {comparison.baseline}."
    return f"No regression against {comparison.baseline} was found."


def _advice(comparison: Comparison) -> tuple[Contender | None, str]:
    if any(run.is_claim for run in comparison.runs) and sum(not run.is_claim for run in comparison.runs) < 2:
        return None, "Do not choose on a claim: run the campaign on each vendor's hardware."
    measured = [run for run in comparison.runs if not run.is_claim]
    if untested := [run for run in measured if run.verdict == Verdict.INCOMPLETE and run.meets_workload is not False]:
        return None, f"Do not choose yet: finish testing {_names(untested)}."
    passed = [run for run in measured if run.verdict == Verdict.PASS]
    fit = [run for run in passed if run.meets_workload is not False]
    if not fit:
        return None, f"Choose none as tested: {'none that passed meets the workload' if passed else 'none passed'}."
    if len(fit) == 1:
        why = "passed" if len(passed) == 1 else "passed and is not short of the workload"
        return fit[0], f"Choose {fit[0].name}: of those tested, only it {why}."
    return _among(fit, comparison.rows)


def _among(runs: Sequence[Contender], rows: Sequence[Row]) -> tuple[Contender | None, str]:
    names = {run.name for run in runs}
    decided = [row for row in rows if row.winner and {side.run for side in row.sides} <= names]
    fastest, cheapest = next((run for run in runs if _beats_all(run, runs, decided)), None), _cheapest(runs)
    if fastest and cheapest in (None, fastest):
        is_of_model = any(row.scope == MODEL for row in decided if row.winner == fastest.name)
        speed = "its model is faster" if is_of_model else "the units that were tested are faster"
        return fastest, f"Choose {fastest.name}: {speed}{', and it costs least per usable TB' * bool(cheapest)}."
    if cheapest and cheapest.meets_workload and not cheapest.is_best_case:
        more = f" Pay for {fastest.name} only if you need more speed than that." if fastest else ""
        return cheapest, f"Choose {cheapest.name}: it meets the workload, and costs least per usable TB.{more}"
    if cheapest and fastest:
        cure = f"Whether {cheapest.name} is fast enough is not known: that takes shakedown_workload, and its sources."
        return None, f"{fastest.name} is faster, and {cheapest.name} costs less per usable TB. {cure}"
    if decided:
        return None, "None is ahead of all others in every test: decide by the tests that matter to you."
    if cheapest and rows:
        return cheapest, f"Choose {cheapest.name}: it costs least per usable TB, and no other was shown to be faster."
    return None, "The figures do not separate them: decide on price and support, or test more."


def _beats_all(run: Contender, runs: Sequence[Contender], decided: Sequence[Row]) -> bool:
    own = [row for row in decided if any(side.run == run.name for side in row.sides)]
    met = {side.run for row in own for side in row.sides}
    return len(met) == len(runs) and all(row.winner == run.name for row in own)


def _cheapest(runs: Sequence[Contender]) -> Contender | None:
    prices = sorted((run.price_per_usable_tb or 0, at) for at, run in enumerate(runs))
    (lowest, at), (following, _) = prices[:2]
    return runs[at] if lowest and following > _SAME_PRICE * lowest else None


def _verdict(run: Contender) -> str:
    if run.is_claim:
        return f"{run.name} is a claim, from the vendor's own files. Nothing in it was verified."
    if run.verdict == Verdict.PASS:
        return f"{run.name} passed, {'and is' if run.fit_for_sign_off else 'but is not'} fit for sign-off."
    outcome = "failed" if run.verdict == Verdict.FAIL else "is incomplete"
    return f"{run.name} {outcome}. {shorten(run.why or '', 200)}".strip()


def _speed(rows: Sequence[Row], one: Contender, other: Contender) -> Iterator[str]:
    shared = [row for row in rows if {side.run for side in row.sides} == {one.name, other.name}]
    if shared and one.is_claim != other.is_claim:
        claim, measured = (one, other) if one.is_claim else (other, one)
        shares = [_against(row, measured.name) for row in shared]
        tests = human.plural(len(shared), "test")
        yield f"{measured.name} reaches {_span(shares)} of what {claim.name} claims, in {tests}."
        return
    for winner, loser in ((one, other), (other, one)):
        if won := [row for row in shared if row.winner == winner.name]:
            leads = _span([_against(row, winner.name) - 1 for row in won])
            yield f"{winner.name} beats {loser.name} by {leads} in {len(won):,} of {len(shared):,} tests. {_scope(won)}"
    if shared and not any(row.winner for row in shared):
        yield f"Neither {one.name} nor {other.name} is clearly faster in any test."


def _scope(won: Sequence[Row]) -> str:
    of_model = sum(row.scope == MODEL for row in won)
    if of_model == len(won):
        return "Expect that of other units of these models too."
    if of_model:
        return f"For {of_model:,} of them, expect that of other units too. The rest holds for the units tested only."
    return "That holds for the units tested only: others of these models may differ."


def _against(row: Row, name: str) -> float:
    """How many times as good as the other side that run is."""
    return row.ratio if (row.sides[1].run == name) != row.lower_is_better else 1 / row.ratio


def _span(shares: Sequence[float]) -> str:
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (min(shares), max(shares))))


def _workload(runs: Sequence[Contender]) -> Iterator[str]:
    for run in runs if any(run.meets_workload is not None for run in runs) else ():
        if run.meets_workload:
            at_best = " That is a best case, since not every link was measured." * run.is_best_case
            yield f"{run.name} meets the workload, with {', '.join(map(spaced, run.modes_that_fit))}.{at_best}"
        elif run.meets_workload is None:
            yield f"Whether {run.name} meets the workload is not known."
        else:
            yield f"{run.name} does not meet the workload in any mode that was tested."


def _price(runs: Sequence[Contender]) -> Iterator[str]:
    if prices := [f"{run.name} {human.number(price)}" for run in runs if (price := run.price_per_usable_tb)]:
        yield f"Price per usable TB: {'; '.join(prices)}."


def _names(runs: Sequence[Contender]) -> str:
    return " and ".join(run.name for run in runs)
