"""The audit of a water plan in words, for a terminal."""

from collections.abc import Iterator

from qwarden.cli.water.words import route_words, what_was_read
from qwarden.common.words import at_least, at_most
from qwarden.water.jobs.auditing import ReportAttack, RouteAudit, RouteExposure, SolverWord
from qwarden.water.model.names import some


def audit_words(audit: RouteAudit) -> str:
    lines = [f"Audit as of {audit.as_of}", *what_was_read(audit), ""]
    lines += [f"Route (cost {audit.route_cost:.1f})", f"  {route_words(audit.route)}"]
    if audit.tolerance is not None:
        lines.append(f"  It stands if all the costs move at once, each by less than {at_most(audit.tolerance)}.")
    lines += ["", "To divert it", *_exposure(audit.divert)]
    if audit.through:
        lines += ["", f"To send it through {audit.through_zone}", *_exposure(audit.through)]
    assumption = (
        "The bounds cover forged reports that follow the real ones, and the loss of any in the latest window.\n"
        f"As few as {audit.refit_reports} can have the forecast refitted, which moves every cost.\n"
        "From there on nothing is proved, and attacks are only tried.\n"
        "Backdating a report, or removing an older one, also refits it. No bound covers that, and one may be enough."
    )
    return "\n".join([*lines, "", assumption])


def _exposure(exposure: RouteExposure) -> Iterator[str]:
    if exposure.already:
        yield "  The route goes there already."
    elif exposure.certain_below_cost is None:
        yield "  No change to the costs can do it, and so no number of reports."
    else:
        enough = f" {at_least(exposure.enough_cost)} is enough." if exposure.enough_cost is not None else ""
        yield f"  Cost     Certain to fail below a total change of {at_most(exposure.certain_below_cost)}.{enough}"
        if exposure.certain_below_reports is None:
            yield "  Reports  No number of them can do it."
        else:
            fewest = exposure.certain_below_reports
            yield f"  Reports  {f'Certain to fail with fewer than {fewest:,}.' if fewest > 1 else 'One may be enough.'}"
            yield from _attack(exposure.attack)
        yield from _solver(exposure.solver)
    yield f"  {'What marks buy':<33}{'certain below':>14}{'attack found':>14}"
    for marks, standing in exposure.marks_buy.items():
        certain = "any number" if standing.certain_below_reports is None else standing.certain_below_reports
        found = "none" if standing.attack_reports is None else standing.attack_reports
        yield f"    {marks:<31}{certain:>14}{found:>14}"


def _solver(word: SolverWord) -> Iterator[str]:
    claims = {
        f"it fails below a change of {at_most(word.fails_below_cost)}": word.fails_below_cost,
        f"it fails with fewer than {word.fails_below_reports or 0:,} reports": word.fails_below_reports,
        "no number of reports will do": word.finds_no_attack,
    }
    if said := [words for words, claim in claims.items() if claim]:
        yield f"  Solver   Not rechecked, and so no proof: {', and '.join(said)}."


def _attack(attack: ReportAttack | None) -> Iterator[str]:
    if attack is None:
        yield "  Attack   None was found, but one may exist."
        return
    indent, replay = " " * 11, attack.replay
    least = "the fewest that win outright" if attack.proved_least else "not proved to be the fewest"
    yield f"  Attack   {attack.reports:,} report{'s' * (attack.reports > 1)}, {least}."
    if attack.forged:
        yield f"{indent}Forge {some((f'{count} in {place}' for place, count in attack.forged.items()), 8)}."
    if attack.suppressed:
        yield f"{indent}Suppress {some((f'row {report.row} ({report.zone})' for report in attack.suppressed), 8)}."
    yield f"{indent}{route_words(attack.route)}"
    yield f"  Replay   In the real pipeline it {'succeeds' if replay.succeeds else 'fails'}."
    if replay.reports_that_succeed not in (None, attack.reports):
        yield f"{indent}With {replay.reports_that_succeed:,} reports it succeeds."
    yield from (f"{indent}{note}" for note in replay.differs)
    if replay.new_isolations:
        yield f"{indent}The plan would also isolate {some(replay.new_isolations)}."
