"""What can change a link's status during a run: a control, a rule's action, or a pump's speed pattern."""

from collections import defaultdict
from collections.abc import Iterator

from qwarden.water.model.epanet_model import Action
from qwarden.water.readers.toolkit import MISSING, Count, LinkType, LinkValue, Project

_RULE_OPENS = (1, 3)  # to open, or to active
_CONTROL_OFF = (0, 0, 0.0, 0, 0.0)  # on no link. EPANET 2.3.5 obeys a disabled control on a junction's pressure


def actions_by_link(project: Project, types: list[LinkType]) -> dict[int, tuple[Action, ...]]:
    """`types` and the keys are in EPANET's order, counted from 0."""
    found = defaultdict(list)
    for link, action in (*_controls(project, types), *_rules(project, types), *_patterns(project, types)):
        found[link - 1].append(action)
    return {link: tuple(actions) for link, actions in found.items()}


def _controls(project: Project, types: list[LinkType]) -> Iterator[tuple[int, Action]]:
    for control in range(1, project.integer("getcount", Count.CONTROLS) + 1):
        _, link, setting, _, _ = project.get("getcontrol", control, returns="iidid")
        opens = project.integer("getcontrolenabled", control) and _opens(types[link - 1], setting)
        yield link, Action(bool(opens), ("setcontrol", control, *_CONTROL_OFF))


def _rules(project: Project, types: list[LinkType]) -> Iterator[tuple[int, Action]]:
    for rule in range(1, project.integer("getcount", Count.RULES) + 1):
        _, thens, elses, _ = project.get("getrule", rule, returns="iiid")
        enabled = project.integer("getruleenabled", rule)
        for branch, count in (("then", thens), ("else", elses)):
            for action in range(1, count + 1):
                link, status, setting = project.get(f"get{branch}action", rule, action, returns="iid")
                opens = enabled and (status in _RULE_OPENS or _opens(types[link - 1], setting))
                # The rule keeps its actions on other links.
                yield link, Action(bool(opens), (f"set{branch}action", rule, action, link, 0, MISSING))


def _patterns(project: Project, types: list[LinkType]) -> Iterator[tuple[int, Action]]:
    for link, kind in enumerate(types, start=1):
        if kind is LinkType.PUMP and project.number("getlinkvalue", link, LinkValue.PATTERN) > 0:
            yield link, Action(True, ("setlinkvalue", link, LinkValue.PATTERN, 0.0))


def _opens(kind: LinkType, setting: float) -> bool:
    """Any setting puts a valve to work, while a speed of 0 stops a pump."""
    return setting > (MISSING if kind > LinkType.PUMP else 0)
