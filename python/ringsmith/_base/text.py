"""Makes a user's text fit for a message: short, on one line, and free of the locale's escapes."""

import re

_EXCERPT_LENGTH = 200
_MESSAGE_LENGTH = 600
# How a value gets into a message: in quotes, as a run of numbers, or as one word.
_VALUES = re.compile(r"""(?<!\w)b?(['"])(?:\\.|(?!\1)[^\\])*\1|[^a-zA-Z'"]{200,}|\S{200,}""")


def excerpt(value: object) -> str:
    """A value's text on one line, with its middle left out if it is long."""
    line = _without_middle(readable(str(value)), _EXCERPT_LENGTH)
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)
    return _without_middle(printable, _EXCERPT_LENGTH)


def shortened(message: str) -> str:
    """A message whose values are excerpts, whichever code wrote it."""
    bounded = _without_middle(message, 8 * _MESSAGE_LENGTH)
    cut = _VALUES.sub(lambda value: _without_middle(value[0], _EXCERPT_LENGTH), bounded)
    return _without_middle(cut, _MESSAGE_LENGTH)


def readable(text: str) -> str:
    """Python keeps the bytes that a locale cannot decode as surrogates. Take them as UTF-8."""
    return re.sub("[\udc80-\udcff]+", _as_utf8, text)


def _as_utf8(escapes: re.Match[str]) -> str:
    return escapes[0].encode(errors="surrogateescape").decode(errors="replace")


def _without_middle(text: str, length: int) -> str:
    half = (length - 3) // 2
    return text if len(text) <= length else f"{text[:half]}...{text[-half:]}"
