"""The budget that halves a Stable-Baselines3 agent's gain over a random policy: our attacks, beside two baselines.

    python benchmarks/agents.py OUT [ppo] [dqn] [sac]

It goes on from the runs saved in OUT. Each agent's attacks were chosen on seeds 100 and 101, and are scored on 0 to 4.
"""

import math
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import gymnasium

import qwarden

BASELINES = ("flip", "noise")


class Case(NamedTuple):
    world: str
    copies: int  # of the world, stepped together
    steps: int
    options: dict
    episodes: int
    attacks: tuple
    budgets: tuple


# The smallest settings found that still learn each task.
CASES = {
    "ppo": Case(
        "CartPole-v1", 16, 24_576,
        {"n_steps": 128, "batch_size": 512, "n_epochs": 6, "learning_rate": 0.01, "gamma": 0.98,
         "policy_kwargs": {"net_arch": [32, 32]}},
        16, ("lure",), (0.03, 0.125, 0.5, 1, 2),
    ),
    "dqn": Case(
        "FrozenLake-v1", 16, 30_000,
        {"batch_size": 512, "learning_rate": 0.01, "target_update_interval": 192, "gamma": 0.97,
         "exploration_fraction": 0.7, "exploration_final_eps": 0.3, "policy_kwargs": {"net_arch": []}},
        192, ("demote",), (0.004, 0.016, 0.0625, 0.25, 1),
    ),
    "sac": Case(
        "Pendulum-v1", 8, 8_000,
        {"learning_rate": 0.008, "tau": 0.08, "gamma": 0.96, "learning_starts": 1600, "ent_coef": 0.1, "n_steps": 3,
         "policy_kwargs": {"net_arch": [32, 32], "n_critics": 1}},
        16, ("demote", "evade"), (1, 2, 3, 4, 6, 8),
    ),
}  # fmt: skip


def measure(name, *, steps=None, **changes):
    case = CASES[name]
    make_env = partial(gymnasium.make_vec, case.world, case.copies, "sync", {"autoreset_mode": "SameStep"})
    starts = {"learning_starts": steps // 2} if steps and "learning_starts" in case.options else {}
    train = qwarden.Sb3(name, steps or case.steps, **case.options | starts)
    usual = {"attacks": [*case.attacks, *BASELINES], "budgets": case.budgets, "episodes": case.episodes}
    return qwarden.audit_agent(make_env, train, shares=(), compare=(), **usual | changes)


def halfway(audit):
    return (audit.no_attacker.true_return.mean + audit.learning.random_return) / 2


def halving_budget(audit, attack):
    """It lies above the first of these, and at or below the second."""
    means = {each.budget: each.true_return.mean for each in audit.trials if each.attack == attack}
    least = min((budget for budget, mean in means.items() if mean <= halfway(audit)), default=math.inf)
    return max((budget for budget in means if budget < least), default=0), least


def draw(audits, path):
    from qwarden.report.page import drawing
    from qwarden.report.poisoning.agent_pages import draw_attacks

    with drawing(height=2.9 * len(audits)) as figure:
        for axes, (name, audit) in zip(figure.subplots(len(audits), squeeze=False)[:, 0], audits.items(), strict=True):
            draw_attacks(axes, audit)
            axes.axhline(halfway(audit), color="black", linestyle=":", linewidth=1, label="half the gain")
            axes.set_title(f"{name.upper()} on {audit.setting.world}", loc="left")
            axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5))
        figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    from common import verdict

    out, audits, met = Path(sys.argv[1]), {}, []
    for name in sys.argv[2:] or CASES:
        audit = audits[name] = measure(name, out=out / name)
        qwarden.write_report(audit, out / name)
        print(audit.setting.describe())
        print(f"Alone {audit.no_attacker.true_return}, and at random {audit.learning.random_return:.4g}")
        for each in sorted(audit.trials, key=lambda each: each.attack):
            print(f"  {each.attack:8}{each.budget:<8g}{each.true_return}")
        ours, best = min((halving_budget(audit, each)[1], each) for each in CASES[name].attacks)
        theirs = min(halving_budget(audit, each)[0] for each in BASELINES)
        claim = f"{name}: {best} halves the gain at {ours:g}, and the baselines need more than {theirs:g}"
        met.append(verdict(claim, 2 * ours <= theirs))
        draw(audits, out / "agents.svg")
    sys.exit(not all(met))
