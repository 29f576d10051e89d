"""What a narrow terminal prints for a sign that it lacks: "gamma" for γ, and never a question mark."""

import codecs
import unicodedata

SPELT_OUT = "qwarden.spelt_out"
"""The `errors` of an encoder."""

_SIGNS = {
    "→": "->", "←": "<-", "≤": "<=", "≥": ">=", "≠": "!=", "≈": "~", "−": "-", "–": "-", "—": "-", "±": "+/-", "×": "x",
    "·": "*", "∞": "inf", "’": "'", "‘": "'", "“": '"', "”": '"', "⁻": "^-", "³": "3", "²": "2",
}  # fmt: skip


def _spelt(sign: str) -> str:
    if sign in _SIGNS:
        return _SIGNS[sign]
    name = unicodedata.name(sign, "")
    if name.startswith("GREEK") and len(words := name.split()) == 4:
        return words[-1].title() if sign.isupper() else words[-1].lower()
    bare = unicodedata.normalize("NFKD", sign).encode("ascii", "ignore")
    return (bare or sign.encode("ascii", "backslashreplace")).decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_spelt, error.object[error.start : error.end])), error.end


codecs.register_error(SPELT_OUT, _spell_out)
