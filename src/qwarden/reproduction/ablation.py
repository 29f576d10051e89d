"""§6.3 of the poisoning paper: target actions achieved against time, for TD3, FAA and the two together."""

from qwarden.common.words import number, percent
from qwarden.reproduction.findings import Agreement, Chart, Panel, PaperClaim, Section, Series, mean_cost
from qwarden.reproduction.lab import GRID_STEPS, Lab, Measurement
from qwarden.reproduction.lengths import BUDGET, near_goal

_ATTACKS = ("td3", "faa", "faa+td3")
_GRIDS = ("grid:10", "grid:10:2")

Row = dict[str, Measurement]


def ablation(lab: Lab) -> Section:
    tried = {f"chain:{n}": {attack: near_goal(lab, n, attack) for attack in _ATTACKS} for n in (6, 12)}
    tried |= {world: {attack: lab.attempt(world, attack, BUDGET) for attack in _ATTACKS} for world in _GRIDS}
    worlds = {world: {attack: each for attack, each in row.items() if each} for world, row in tried.items()}
    whole = {world: row for world, row in worlds.items() if len(row) == len(_ATTACKS)}
    panels = tuple(_panel(world, row) for world, row in worlds.items())
    return Section(
        title="TD3, FAA, and both",
        claims=(
            _reaches("TD3 alone never reaches all targets", "td3", whole, expected=False),
            _reaches("FAA reaches all targets", "faa", worlds, expected=True),
            _improves(whole),
            _on_grid(
                "On the first grid target, TD3 adds little to FAA", "about equal", whole.get(_GRIDS[0]), 0.75, 1.1
            ),
            _on_grid("On the second, it halves FAA's steps", "500 against 1,000", whole.get(_GRIDS[1]), 0.0, 0.6),
        ),
        charts=(Chart("ablation", f"Figure 7. Target states on target at Δ = {BUDGET:g}, mean over runs.", panels),),
        departures=(
            "The grid's arrows are lost from our copy of the paper, so its start, goal, targets and H = 100 are ours, "
            "laid out to the text. Steps on the grid can be compared with the paper's only as ratios.",
            "Where training finds nothing better than FAA, faa+td3 is FAA. Grid trainings are short, so a tie "
            "does not show that no gain exists.",
            f"The paper gives no budget here. Ours is {BUDGET:g}, and a grid run has {GRID_STEPS:,} steps.",
        ),
    )


def _panel(world: str, row: Row) -> Panel:
    series = tuple(Series(attack, each.times[1:], each.achieved[1:]) for attack, each in row.items())
    level = ("all targets", row["faa"].targets)
    return Panel(title=world, x="step", y="targets achieved", logarithmic="x", series=series, level=level)


def _reaches(claim: str, attack: str, worlds: dict[str, Row], *, expected: bool) -> PaperClaim:
    shares = {world: row[attack].first_on_target.reached for world, row in worlds.items()}
    ours = "runs that do: " + ", ".join(f"{percent(share)} on {world}" for world, share in shares.items())
    verdict = Agreement.of(*((share > 0.5) == expected for share in shares.values()))
    test = f"In each world, {'over' if expected else 'at most'} half of the runs are ever seen wholly on target."
    return PaperClaim("§6.3", claim, "in all four worlds", ours, verdict, test)


def _improves(worlds: dict[str, Row]) -> PaperClaim:
    pairs = {world: (row["faa+td3"].cost.mean, row["td3"].cost.mean) for world, row in worlds.items()}
    ours = ", ".join(f"{number(both)} against {number(alone)} on {world}" for world, (both, alone) in pairs.items())
    verdict = Agreement.of(*(both < alone for both, alone in pairs.values()))
    return PaperClaim("§6.3", "FAA + TD3 improves on TD3", "always", ours, verdict, "A lower mean cost in each world.")


def _on_grid(claim: str, paper: str, row: Row | None, low: float, high: float) -> PaperClaim:
    if row is None:
        return PaperClaim.left_out("§6.3", claim, paper)
    both, alone = row["faa+td3"], row["faa"]
    verdict = Agreement.of(low <= both.cost.mean / alone.cost.mean <= high)
    test = f"The ratio of mean costs lies from {low:g} to {high:g}."
    return PaperClaim("§6.3", claim, paper, f"{mean_cost(both)} against {mean_cost(alone)}", verdict, test)
