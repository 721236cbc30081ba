"""Numbers as people and spreadsheets write them."""

import re

PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII | re.IGNORECASE)
DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+", re.ASCII)
GROUPED = re.compile(
    r"(?P<whole>[+-]?[1-9]\d{0,2}(?P<mark>[,.' \u2019\xa0\u202f])\d{3}((?P=mark)\d{3})*)"
    r"((?!(?P=mark))[.,](?P<fraction>\d+))?",
    re.ASCII,
)
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}", re.ASCII)
CODE = re.compile(r"[+-]?0\d.*|\d+e\d+", re.ASCII | re.IGNORECASE)
PADDING = "$€£¥ \xa0\u202f"
# Accountants' negatives. Without decimals, "(1940)" and "1940-" are more likely years.
OWED = re.compile(r"\(([^()-]*[.,]\d\d)\)|([^()-]*[.,]\d\d)-")
PLAIN_SIGNS = {0x2212: "-", **{ord(sign) + 0xFEE0: sign for sign in "+,-.0123456789"}}  # full-width
LONGEST = 100  # characters
SPREADSHEET_DIGITS = 15  # that one keeps of a number


def is_ambiguous(text: str) -> bool:
    """Whether its comma could mark either thousands or decimals, as in "1,234"."""
    return bool(AMBIGUOUS.fullmatch(_bare(text)))


def is_code(text: str) -> bool:
    """Whether it names a thing rather than counts, as "007" and "12E3" do."""
    return bool(CODE.fullmatch(_bare(text)))


def number_in(text: str) -> int | float | None:
    """Whole numbers come back as int, so that 5.0 is 5 and long serial numbers stay exact."""
    if len(text) > LONGEST or AMBIGUOUS.fullmatch(text := _bare(text)):
        return None
    if DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    if not PLAIN.fullmatch(text):
        if not (parts := GROUPED.fullmatch(text)):
            return None
        text = f"{parts['whole'].replace(parts['mark'], '')}.{parts['fraction'] or 0}"
    if text.lstrip("+-").isdigit():
        return int(text)
    number = float(text)
    return int(number) if number.is_integer() else number


def _bare(text: str) -> str:
    bare = text.strip().strip(PADDING)[: LONGEST + 1].translate(PLAIN_SIGNS)
    if owed := OWED.fullmatch(bare):
        bare = f"-{owed[1] or owed[2]}"
    return "-" + bare[1:].lstrip(PADDING) if bare.startswith("-") else bare


def is_spoilt(code: object, cell: object) -> bool:
    """Whether a cell is a code of digits that has lost its first zeros, or its last digits."""
    digits = str(code) if isinstance(code, str | int) else ""
    if not re.fullmatch("[0-9]{1,100}", digits) or cell in (code, digits):
        return False
    if short := re.fullmatch(r"([0-9](?:[.,][0-9]+)?)E\+([0-9]{2})", str(cell)):
        shown = short[1].replace(",", ".")
        return f"{int(digits):.{len(shown[2:])}E}" == f"{shown}E+{short[2]}"
    kept = digits.lstrip("0") or "0"
    rounded = round(int(kept), SPREADSHEET_DIGITS - len(kept))
    return cell in (kept[:SPREADSHEET_DIGITS].ljust(len(kept), "0"), str(rounded))
