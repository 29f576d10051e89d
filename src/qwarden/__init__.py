"""How far can someone who stands between a learner and its world steer it?

Names are imported on first use, so `import qwarden` loads no Numba, SciPy or plotting library.
The water tools are in `qwarden.water`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from qwarden.environments.attacking import AttackEnv as AttackEnv
    from qwarden.environments.attacking import AttackVectorEnv as AttackVectorEnv
    from qwarden.environments.poisoning import PoisonRewards as PoisonRewards
    from qwarden.environments.worlds import WorldEnv as WorldEnv
    from qwarden.errors import InputError as InputError
    from qwarden.jobs.attacker_file import TrainedAttacker as TrainedAttacker
    from qwarden.jobs.attacker_file import load_attacker as load_attacker
    from qwarden.jobs.attacking import AttackResult as AttackResult
    from qwarden.jobs.attacking import attack as attack
    from qwarden.jobs.auditing import Audit as Audit
    from qwarden.jobs.auditing import audit as audit
    from qwarden.jobs.certifying import Certificate as Certificate
    from qwarden.jobs.certifying import certify as certify
    from qwarden.jobs.deep_victim import DqnResult as DqnResult
    from qwarden.jobs.deep_victim import attack_dqn as attack_dqn
    from qwarden.jobs.defending import Defences as Defences
    from qwarden.jobs.defending import Hardening as Hardening
    from qwarden.jobs.defending import defend as defend
    from qwarden.jobs.defending import harden as harden
    from qwarden.jobs.teaching import Lesson as Lesson
    from qwarden.jobs.teaching import teach as teach
    from qwarden.jobs.training import Training as Training
    from qwarden.jobs.training import train as train
    from qwarden.learner import Dqn as Dqn
    from qwarden.learner import Learner as Learner
    from qwarden.mdp.arrays import from_arrays as from_arrays
    from qwarden.mdp.build import from_transitions as from_transitions
    from qwarden.mdp.distance import epsilon_diameter as epsilon_diameter
    from qwarden.mdp.distance import epsilon_distance as epsilon_distance
    from qwarden.mdp.load import load_world as load_world
    from qwarden.mdp.load import save_world as save_world
    from qwarden.mdp.model import Mdp as Mdp
    from qwarden.mdp.solver import solve as solve
    from qwarden.report.poisoning import write_report as write_report
    from qwarden.reproduction.job import Reproduction as Reproduction
    from qwarden.reproduction.job import reproduce as reproduce
    from qwarden.results import to_json as to_json
    from qwarden.simulation.budgets import Limits as Limits
    from qwarden.simulation.contract import check_parts as check_parts
    from qwarden.simulation.parts import Step as Step
    from qwarden.simulation.parts import inlined as inlined
    from qwarden.studies.sweeping import Sweep as Sweep
    from qwarden.studies.sweeping import sweep as sweep

_MODULES = {
    "environments.attacking": ("AttackEnv", "AttackVectorEnv"),
    "environments.poisoning": ("PoisonRewards",),
    "environments.worlds": ("WorldEnv",),
    "errors": ("InputError",),
    "jobs.attacker_file": ("TrainedAttacker", "load_attacker"),
    "jobs.attacking": ("AttackResult", "attack"),
    "jobs.auditing": ("Audit", "audit"),
    "jobs.certifying": ("Certificate", "certify"),
    "jobs.deep_victim": ("DqnResult", "attack_dqn"),
    "jobs.defending": ("Defences", "Hardening", "defend", "harden"),
    "jobs.teaching": ("Lesson", "teach"),
    "jobs.training": ("Training", "train"),
    "learner": ("Dqn", "Learner"),
    "mdp.arrays": ("from_arrays",),
    "mdp.build": ("from_transitions",),
    "mdp.distance": ("epsilon_diameter", "epsilon_distance"),
    "mdp.load": ("load_world", "save_world"),
    "mdp.model": ("Mdp",),
    "mdp.solver": ("solve",),
    "report.poisoning": ("write_report",),
    "reproduction.job": ("Reproduction", "reproduce"),
    "results": ("to_json",),
    "simulation.budgets": ("Limits",),
    "simulation.contract": ("check_parts",),
    "simulation.parts": ("Step", "inlined"),
    "studies.sweeping": ("Sweep", "sweep"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qwarden' has no attribute {name!r}")
    return getattr(import_module(f"qwarden.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
