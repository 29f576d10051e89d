"""Attacks that are kept in files: one that `train` learned, or one that `search` found."""

from pathlib import Path

from qwarden.errors import InputError
from qwarden.poisoning.attacks.learned.attacker_file import TrainedAttacker, read_trained
from qwarden.poisoning.attacks.search.campaign import Campaign

SavedAttack = TrainedAttacker | Campaign


def load_attacker(path: str | Path) -> SavedAttack:
    if not (path := Path(path)).is_file():
        raise InputError(f"There is no file {path}. `qwarden train` makes one, and so does the attack `search`.")
    if path.suffix.lower() == ".json":
        from qwarden.poisoning.attacks.search.campaign_file import read_campaign

        return read_campaign(path)
    return read_trained(path)
