"""Units as people spell them, rewritten as pint does. Left to itself, pint reads `Nm` as a yarn count."""

from __future__ import annotations

import re
from typing import NamedTuple

_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_DEGREES = r"(?:[°º˚o]|[Dd]eg(?:ree)?s?\.?|DEG)[ _]?"

# Whole words, in order. Each has one usual meaning, which pint misses or takes for another.
_WORDS = {
    rf"{_DEGREES}[Cc]|℃|(?:{_DEGREES})?[Cc]elsius": "degC",
    rf"{_DEGREES}F|℉|(?:{_DEGREES})?[Ff]ahrenheit": "degF",
    rf"{_DEGREES}K|Kelvin": "K",
    rf"{_DEGREES}R": "degR",
    r"(mm|cm|in)\.? ?(?:of )?H[Gg]": r"\1Hg",
    r"(mm|cm|in)\.? ?(?:of )?(?:H[2₂]O|W[CG])": r"\1H2O",
    # Normal volumes, a voltage level and percentage points, for which pint has no unit.
    r"Nm\^3|dBu|pp": "unknown",
    r"a\.u\.?|arb\.?(?: units?)?": "dimensionless",
    r"(?<=/)pH": "dimensionless",
    r"([kMmµμu]?N)(mm|cm|m)s": r"\1 \2 s",
    r"([kMmµμu]?N)(mm|cm|m)": r"\1 \2",
    r"([kmµμu]?(?:Pa|N|V|J|W))s": r"\1 s",
    r"(mm|cm|km|kg|mol|rad|deg)s(?=\^-)": r"\1 s",
    r"([kMm]?[WJ]/\(?(?:c?m(?:\^[23])?|k?g|k?mol))K": r"\1 K",
    r"(?<=kg/)ms": "m s",
    r"^(?:(ft|in)[-·.* ]?lbs?|lbs?[-·.* ]?(ft|in))$": r"lbf \1\2",
    r"lbs?/in\^2|psia|PSI": "psi",
    "bara|Bar": "bar",
    "RPM|r/min|rev/min": "rpm",
    "revs?": "turn",
    "(?i:cfm)": "(ft^3/min)",
    "cfs": "(ft^3/s)",
    "(?i:gpm)": "(gal/min)",
    "(?i:lpm)": "(L/min)",
    "kmh": "(km/h)",
    "pct": "%",
    "[Aa]mps?": "A",
    "([kMm]?)Ohms?": r"\1ohm",
    "(m?)Torr": r"\1torr",
    "K(g|m|W|Wh|Pa|J|N|V|Hz)": r"k\1",
}
# Where C or F can only be a degree: in a rate of heating or a thermal resistance, and below the line of a
# specific heat, a conductivity or a temperature coefficient.
_DEGREE_IN_PRODUCT = re.compile(
    r"^([CF])(?=/(?:min|hr?|day|km|W)$)|"
    r"^(.*(?:J|W|cal|Btu)/.+[ *·⋅./-]|(?:1|%|ppm|[mµμu]V|W)/)([CF])(?=\)?$)"
)


class Meaning(NamedTuple):
    """One of the things that a spelling can mean."""

    text: str
    #: The words in a column's name that show this to be meant.
    names: str = ""


_TEMPERATURE = r"T|t|T[a-z]{1,4}|θ|(?i:temp|temperature|temperatur|theta|dew|dewpoint)"
_DIFFERENCE = r"[Δ∆]\w*|d[Tt]|(?i:delta|deltat|diff|difference|rise)"
#: The first meaning is pint's. One without names is the usual one; where there is none, the user must say.
_AMBIGUOUS = {
    "C": (
        Meaning("coulomb", "q|Q|(?i:charge)"),
        Meaning("delta_degC", _DIFFERENCE),
        Meaning("degC", _TEMPERATURE),
    ),
    "F": (
        Meaning("farad", "C|(?i:cap|capacitance)"),
        Meaning("delta_degF", _DIFFERENCE),
        Meaning("degF", _TEMPERATURE),
    ),
    "C/s": (Meaning("coulomb/s", "I|(?i:current)"), Meaning("degC/s", f"{_DIFFERENCE}|{_TEMPERATURE}")),
    "R": (Meaning("molar_gas_constant", "(?i:entropy)"), Meaning("degR", _TEMPERATURE)),
    "degC": (Meaning("degC"), Meaning("delta_degC", _DIFFERENCE)),
    "degF": (Meaning("degF"), Meaning("delta_degF", _DIFFERENCE)),
    "pH": (Meaning("picohenry", "L|(?i:inductance)"), Meaning("pH")),
    "mb": (Meaning("millibarn", "\N{GREEK SMALL LETTER SIGMA}|(?i:sigma|section|xs)"), Meaning("mbar")),
    "g": (Meaning("g"), Meaning("standard_gravity", "(?i:acc|accel|acceleration)")),
    "cps": (Meaning("cps"), Meaning("cP", "[ημµ]|(?i:eta|mu|visc|viscosity)")),
    "AU": (Meaning("AU"), Meaning("au", "a|r|d|(?i:distance|axis|radius|orbit|separation)")),
    "mil": (Meaning("mil", "(?i:angle|azimuth|elevation)"), Meaning("thou")),
    "mils": (Meaning("mil", "(?i:angle|azimuth|elevation)"), Meaning("thou")),
    "kg/cm^2": (Meaning("kg/cm^2"), Meaning("kgf/cm^2", "p|P|(?i:pressure|stress|strength)")),
    "ms^-1": (Meaning("1/ms", "k|(?i:rate)"), Meaning("m/s", "[uvwc]|U|(?i:speed|velocity|wind)")),
    "ms^-2": (Meaning("1/ms^2", "k"), Meaning("m/s^2")),
}


def meanings(unit: str, column: str = "") -> list[str]:
    """What `unit` can mean in a column of this name, in pint's spelling. Several, if it is unclear."""
    text = _rewritten(unit)
    if divided := re.fullmatch(r"([^/()]+)/([^/()]+\*[^/()]+)", text):
        return [f"({divided[1]}/{divided[2].replace('*', ')*', 1)}", f"{divided[1]}/({divided[2]})"]
    known = _AMBIGUOUS.get(text, (Meaning(text),))
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", column))
    named = [one.text for one in known if any(re.fullmatch(one.names, word) for word in words)]
    # A difference of temperatures is named as a temperature too.
    named = [one for one in named if f"delta_{one}" not in named]
    usual = [one.text for one in known if not one.names]
    return named or usual or [one.text for one in known if not one.text.startswith("delta_")]


def unclear_unit(unit: str, column: str) -> str:
    return f"The unit {unit!r} of column {column!r} could be {' or '.join(meanings(unit, column))}."


def _rewritten(unit: str) -> str:
    """With ^ before each exponent, the usual meaning of each word, and brackets around a denominator."""
    text = re.sub(r" ?([/*·⋅•^]) ?", r"\1", " ".join(unit.split()).replace("\N{MINUS SIGN}", "-"))
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda power: "^" + power[0].translate(_SUPERSCRIPTS), text)
    text = re.sub(r"\*\*|(?<=[A-Za-z])(?=-?[1-9]K?\b)", "^", text)
    text = re.sub(r"(?<=[A-Za-z])(?=°)", " ", text)
    for pattern, meant in _WORDS.items():
        text = re.sub(rf"(?<![A-Za-z_µμΔ])(?:{pattern})(?![^\W\d])", meant, text)
    text = _DEGREE_IN_PRODUCT.sub(r"\2deg\1\3", text)
    # A product that is not written with * binds closer than a slash, as in "J/kg K". So does "J/kg*K".
    text = re.sub(r"(?<=[\w)])[·⋅•.-](?=[^\W\d])|\*(?=(?:K|degC|degF)$)", " ", text)
    return re.sub(r"/([^/()* ]+(?: [^/()* -]+)+)(?=$|/)", r"/(\1)", text)
