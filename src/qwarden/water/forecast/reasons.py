"""Why each pipe's forecast is what it is, in a few words."""

from math import exp

import numpy as np

from qwarden.water.forecast.pipes import PipeRates
from qwarden.water.model.pipes import years_of

_WORTH_SAYING = np.log(1.25)
_MOST_TRAITS = 2


def reasons(rates: PipeRates) -> list[str]:
    """Its record, then the traits that move its rate most, each as a multiple of the city's typical pipe."""
    record, fit, build = rates.record, rates.fit, rates.record.build
    x = fit.features.of(record.length, build)
    effects = np.column_stack([x[:, part] @ fit.coefficients[part] for part in fit.features.columns.values()])
    effects -= np.average(effects, axis=0, weights=record.length)
    order = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :_MOST_TRAITS]
    strongest = np.take_along_axis(effects, order, axis=1)
    traits = {
        "material": [material or "material unknown" for material in build.material],
        "diameter": [f"{mm:.0f} mm" if mm > 0 else "diameter unknown" for mm in build.diameter.tolist()],
        "length": [f"{metres:,.0f} m long" if metres >= 1 else "under 1 m long" for metres in record.length.tolist()],
        "laid": [f"laid {year:.0f}" if year > 0 else "age unknown" for year in build.laid.tolist()],
    }
    words = [traits[name] for name in fit.features.columns]
    last = np.zeros(len(record.pipes), dtype=int)
    np.maximum.at(last, record.pipe, years_of(record.day))
    rows = zip(record.breaks.tolist(), last.tolist(), order.tolist(), strongest.tolist(), strict=True)
    return [
        "; ".join(
            [
                _history(breaks, year),
                *(
                    f"{words[trait][pipe]} (×{_factor(effect)})"
                    for trait, effect in zip(which, sizes, strict=True)
                    if abs(effect) > _WORTH_SAYING
                ),
            ]
        )
        for pipe, (breaks, year, which, sizes) in enumerate(rows)
    ]


def _history(breaks: int, last: int) -> str:
    return "no breaks" if not breaks else f"1 break, in {last}" if breaks == 1 else f"{breaks} breaks, last in {last}"


def _factor(effect: float) -> str:
    return f"{exp(effect):.2g}" if effect < 2 else f"{exp(effect):.0f}"
