"""An inspection in a few paragraphs and tables, for the terminal and the page alike."""

from collections.abc import Sequence

from qwarden.common.words import at_least, at_most, number
from qwarden.poisoning.jobs.inspecting import Inspection
from qwarden.poisoning.logs.decisions import Decision
from qwarden.poisoning.logs.screening import name_rows
from qwarden.report.blocks import Block, Rows

_SHOWN = 8


def sections(result: Inspection) -> dict[str, list[Block]]:
    return {
        "What was tampered with": _tampering(result),
        "The policy to ship": _policy(result),
        "Fragile decisions": _decisions(result),
        "What this cannot show": [_unseen(result), result.coverage.describe()],
    }


def _tampering(result: Inspection) -> list[Block]:
    opening = f"{result.log}: {len(result.steps):,} steps, γ = {result.gamma}."
    if not result.findings:
        return [f"{opening} No sign of tampering was found. That does not show the log to be clean.", *result.notes]
    rows = [(f.sign.value, f.state or "several", f.action or "several", f.describe()) for f in result.findings]
    named = f" Rows left out: {name_rows(result.flagged_rows)}." if result.flagged_rows else ""
    return [
        f"{opening} It shows signs of tampering.{named}",
        Rows(("sign", "state", "action", ""), rows[:_SHOWN]),
        f"The JSON holds all {len(rows):,} findings." if len(rows) > _SHOWN else None,
        "If such rewards are honest, show that with `trusted` or `reward_range`.",
        *result.notes,
    ]


def _policy(result: Inspection) -> list[Block]:
    rows = [(state, action, result.policy_as_logged[state]) for state, action in result.policy.items()]
    rows.sort(key=lambda row: row[1] == row[2])
    limits = [f"{number(result.rows)} more rows"] * (result.rows is not None)
    limits += [f"{number(result.budget)} a reward"] * (result.budget is not None)
    unseen = "This allows for no unseen tampering. To allow for some, give `budget` or `rows`."
    if limits:
        best = "No policy has a higher one." if result.floor_proved_best else "Another policy may have a higher one."
        unseen = (
            f"Unseen tampering of {' and '.join(limits)} leaves a floor of {at_most(result.tampering_floor)}. {best}"
        )
    return [
        f"It differs from the policy of the whole log in {sum(a != b for _, a, b in rows):,} of {len(rows):,} states.",
        Rows(("state", "ship", "the whole log says"), rows[:_SHOWN]),
        f"Its estimated return is {number(result.estimated_return)}. {unseen}",
        f"Sampling error takes off up to {at_least(result.sampling_error)}, so its true return is at least "
        f"{at_most(result.return_floor)} with {result.confidence:.0%} confidence. That is a proof, not a bootstrap, "
        f"if the system has no other states and logs no honest reward outside {number(result.reward_range[0])} to "
        f"{number(result.reward_range[1])}.",
    ]


def _decisions(result: Inspection) -> list[Block]:
    if not result.decisions:
        return [result.reason or "No state has a second logged action, so there is no decision to flip."]
    by_rows = "No rewards within the range do."
    if result.witnesses:
        by_rows = f"The fewest rows that do are {result.rows_to_flip:,}: {name_rows(result.witnesses[0].rows)}."
    at_stake = sorted(result.decisions, key=lambda decision: -decision.return_at_stake)
    return [
        f"Changing each reward by over {number(result.budget_to_flip)} flips a decision of the repaired log. {by_rows}",
        _table("most fragile", result.decisions),
        _table("most at stake", at_stake) if len(at_stake) > _SHOWN else None,
    ]


def _table(title: str, decisions: Sequence[Decision]) -> Rows:
    rows = [
        (d.state, d.action, d.alternative, *map(number, (d.rows_to_flip, d.budget_to_flip, d.return_at_stake)))
        for d in decisions[:_SHOWN]
    ]
    return Rows((title, "action", "flipped to", "rows", "budget", "return at stake"), rows)


def _unseen(result: Inspection) -> str:
    if result.trusted:
        return f"Changes to pairs that {result.trusted} lacks or seldom tries can go unseen, as can forged moves."
    return (
        "Without `trusted` data, a steady change that keeps rewards in their usual range cannot be seen at all, nor "
        "can forged moves. Where rewards shift, the earlier ones are taken as honest."
    )
