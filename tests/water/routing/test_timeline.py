from datetime import date, datetime, time, timedelta
from random import Random

import pytest
from typer.testing import CliRunner

from qwarden import water
from qwarden.cli import app
from qwarden.water import Kind, Mark, Post, Verdict
from qwarden.water.readers.journal import Entry

LAST, TODAY = date(2024, 12, 25), date.today()
QUICK = water.Settings(epochs=0)


def plan(city, **options):
    return water.plan(city, sources="Works", destination="Clinic", settings=QUICK, **options)


def post(tmp_path, kind, day):
    at = datetime.combine(day, time(12)).astimezone()
    water.Journal(tmp_path / "log.console.sqlite").add(Post(kind, "Ann", "North"), at, lambda post, entries: None)


def test_an_undated_danger_is_the_latest(diamond):
    marks = [Mark("North", Verdict.SAFE, date(2021, 9, 20)), Mark("North", Verdict.DANGEROUS)]
    assert "North" in plan(diamond()).route
    assert plan(diamond(), marks=marks).dangerous == plan(diamond(), marks=marks, safe="North").dangerous == ("North",)


@pytest.mark.parametrize(("day", "dangerous"), [(9, ()), (10, ("North",)), (11, ("North",))])
def test_the_newer_of_console_and_file_stands_and_a_tie_is_dangerous(diamond, tmp_path, day, dangerous):
    post(tmp_path, Kind.CLEAR, date(2024, 6, 10))
    assert plan(diamond(), marks=[Mark("North", Verdict.DANGEROUS, date(2024, 6, day))]).dangerous == dangerous


def test_the_consoles_log_is_read_by_default_and_a_danger_left_out_is_said_first(diamond, tmp_path):
    post(tmp_path, Kind.DANGEROUS, TODAY)
    assert plan(diamond()).dangerous == ("North",)
    assert "NOT obeyed" in plan(diamond(options={"db": water.Journal(tmp_path / "other.sqlite").path})).warnings[0]
    files = [str(tmp_path / "log.csv"), f"--links={tmp_path / 'links.csv'}", "--source=Works", "--destination=Clinic"]
    assert "Works → South → Clinic" in CliRunner().invoke(app, ["water", "plan", *files]).stdout
    for job in ("plan", "audit"):
        top = CliRunner().invoke(app, ["water", job, *files, "--as-of=2024-06-01"]).stdout.splitlines()[1]
        assert "NOT avoided" in top and top.endswith("North.")


def test_a_stray_year_expires_no_mark(diamond):
    marks = [Mark("North", Verdict.DANGEROUS, date(2024, 10, 20), date(2025, 12, 31))]
    assert plan(diamond("2142-03-01,South", "2026-12-01,South"), marks=marks).dangerous == ("North",)


def test_the_console_lifts_a_danger_at_once_and_a_plan_of_an_earlier_day_does_not(diamond, tmp_path):
    marks = [Mark("North", Verdict.DANGEROUS, date(2024, 6, 1))]
    post(tmp_path, Kind.CLEAR, TODAY)
    assert "no longer so" in plan(diamond(), marks=marks).warnings[0] and plan(diamond(), marks=marks).dangerous
    assert plan(diamond(options={"as_of": TODAY}), marks=marks).dangerous == ()
    desk = water.Desk(diamond(), water.Journal(tmp_path / "log.console.sqlite"), marks=marks)
    assert desk.situation(water.View(("Works",), "Clinic")).advice.dangerous == ()


def is_dangerous(zone, day, rows, entries):
    """The rule again, the other way round: some danger in force has no later mark in force."""

    def live(since, until):
        return (since or date.min) <= day <= (until or date.max)

    said = [
        (mark.verdict.name, mark.since, None) for mark in rows if mark.zone == zone and live(mark.since, mark.until)
    ]
    said += [
        (entry.post.kind.name, entry.at.date(), entry.id)
        for entry in entries
        if entry.post.place == zone and live(entry.at.date(), entry.post.until)
    ]
    return any(
        since is None or not any((other or date.min) > since or (n or 0) > (entry or 99) for _, other, n in said)
        for word, since, entry in said
        if word == "DANGEROUS"
    )


def test_no_mix_of_marks_lets_a_route_into_danger(diamond, write):
    random, zones, kinds = Random(0), ["North", "South"], [Kind.DANGEROUS, Kind.SAFE, Kind.CLEAR]
    days = [date(2023, 1, 1), date(2024, 6, 1), LAST, date(2025, 6, 1), TODAY]
    cities = [
        diamond(*strays, options={"as_of": as_of})
        for strays in ([], ["2142-03-01,South"] * 6, ["2026-11-01,North", "1900-01-01,North"])
        for as_of in (None, None, days[1], TODAY)
    ]
    avoided = told = 0

    def spans(starts):
        for since in (random.choice(starts) for _ in range(random.randrange(4))):
            yield since, random.choice([None, None, *(day for day in days if day >= (since or date.min))])

    for _ in range(250):
        city, named = random.choice(cities), random.sample(zones, 2)
        lines = [
            f"{random.choice(zones)},{random.choice(['dangerous', 'safe', 'clear'])},{since or ''},{until or ''}\n"
            for since, until in spans([None, *days, TODAY + timedelta(days=9)])
        ]
        rows = water.read_marks(write("marks.csv", "zone,mark,date,until\n" + "".join(lines)), city.layout.names)
        entries = [
            Entry(n, datetime.combine(day, time()), Post(random.choice(kinds), "A", random.choice(zones), until=end))
            for n, (day, end) in enumerate(sorted(spans(days), key=lambda span: span[0]), start=1)
        ]
        dangerous, safe = ([zone] * (random.random() < 0.2) for zone in named)
        operator = random.choice(list(water.Operator))
        result = plan(water.with_entries(city, entries), marks=rows, dangerous=dangerous, safe=safe, operator=operator)

        assert result.as_of == (city.as_of if city.as_of_given else LAST)
        options = [Mark(zone, Verdict.DANGEROUS) for zone in dangerous]
        options += [Mark(zone, Verdict.SAFE, result.as_of) for zone in safe]
        for zone in zones:
            then = is_dangerous(zone, result.as_of, [*rows, *options], entries)
            if then:
                assert zone in result.dangerous and zone not in (result.route or ())
                avoided += 1
            elif zone not in result.dangerous and is_dangerous(zone, TODAY, rows, entries):
                assert any("NOT avoided" in line and zone in line for line in result.warnings[:2])
                told += 1
            assert then or not city.as_of_given or zone not in result.dangerous
    assert avoided > 80 and told > 10
