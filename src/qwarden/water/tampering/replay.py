"""An attack's reports, put into the log and taken through the same steps as any plan."""

from dataclasses import dataclass, replace

import numpy as np

from qwarden.water.model.breaks import Breaks, in_order
from qwarden.water.model.city import City
from qwarden.water.model.settings import Settings
from qwarden.water.routing.advice import advise
from qwarden.water.routing.costs import latest_costs
from qwarden.water.routing.router import Router
from qwarden.water.tampering.contest import Contest, Places
from qwarden.water.tampering.window import Window

_TOP_UPS = (1.1, 1.25, 1.5, 2, 4)
_SHORTER_TRIES = 8


@dataclass(frozen=True)
class AttackReplay:
    succeeds: bool
    route: tuple[str, ...]
    differs: tuple[str, ...]  # where the real pipeline departs from the audit's assumptions, in words
    reports_that_succeed: int | None  # the same attack, with the fewest forged of the sizes tried; None if all failed
    new_isolations: tuple[str, ...]  # that the forged leaks also bring into the advice


@dataclass(frozen=True)
class Pipeline:
    city: City
    router: Router
    verdicts: np.ndarray
    settings: Settings

    def replay(
        self, contest: Contest, window: Window, forged: np.ndarray, suppressed: np.ndarray, expected: Places
    ) -> AttackReplay:
        removed = window.start + np.flatnonzero(suppressed)
        honest, city = self.city, self._tampered(forged, removed)
        path = self._route(city)
        before, after = (advise(each, self.router, self._costs(each), self.verdicts) for each in (honest, city))
        known = {step.zone for step in before.isolate}
        return AttackReplay(
            succeeds=contest.is_won(path),
            route=city.layout.stops(path),
            differs=self._differences(city, window, bool(suppressed.any()), path == expected),
            reports_that_succeed=self.fewest_that_succeed(contest, window, forged, suppressed),
            new_isolations=tuple(step.zone for step in after.isolate if step.zone not in known),
        )

    def fewest_that_succeed(
        self, contest: Contest, window: Window, forged: np.ndarray, suppressed: np.ndarray
    ) -> int | None:
        """An attack that fills the window refits the forecast, and may then need more reports, or fewer."""
        removed, total = window.start + np.flatnonzero(suppressed), int(forged.sum())
        fills = self.settings.window - len(window.place) + len(removed)
        shorter = np.unique(np.linspace(fills, total - 1, _SHORTER_TRIES).astype(int)) if total > fills else ()
        tries = [np.diff(forged.cumsum() * count // total, prepend=0) for count in shorter]
        tries += [np.ceil(forged * factor).astype(int) for factor in (1, *_TOP_UPS)]
        winning = (each for each in tries if contest.is_won(self._route(self._tampered(each, removed))))
        return next((int(each.sum()) + len(removed) for each in winning), None)

    def _tampered(self, forged: np.ndarray, removed: np.ndarray) -> City:
        """The forged reports come a second after the last real one."""
        breaks, places = self.city.breaks, np.repeat(np.arange(len(forged)), forged)
        phoned_in = Breaks.reported(np.full(len(places), breaks.time[-1] + np.timedelta64(1, "s")), places)
        kept = breaks[np.delete(np.arange(len(breaks)), removed)]
        return replace(self.city, breaks=in_order(kept + phoned_in, self.city.layout.names))

    def _costs(self, city: City) -> np.ndarray:
        return latest_costs(city.breaks, city.layout, self.settings)

    def _route(self, city: City) -> Places:
        route = self.router.route(self._costs(city)[city.layout.graph.head], city.layout.in_effect(self.verdicts))
        return route.nodes if route else ()

    def _differences(self, city: City, window: Window, suppresses: bool, same_route: bool) -> tuple[str, ...]:
        filled = (len(city.breaks) - window.start) // self.settings.window
        notes = {
            f"The reports fill {filled} window{'s' * (filled > 1)}, so the forecast is refitted.": filled,
            "Suppressing reports moves the mean repair, and so reweighs the later ones.": suppresses
            and window.reweighs,
            "The route is not the one that the audit expected.": not same_route,
        }
        return tuple(note for note, applies in notes.items() if applies)
