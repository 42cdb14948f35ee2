"""The answer to a search, and how a notebook shows it."""
import base64
import html

from . import _native
from ._errors import Error
from ._records import Match, Measure, Stats

_SHOWN = 50
_SIDE = 128


class Results(list[Match]):
    """The matches, nearest first. `measure` is None if views were ranked, and `exact` is false
    if a `recall` below 1 was asked for."""

    __slots__ = ("measure", "weights", "stats", "exact", "_path")
    measure: Measure | None
    weights: dict[str, float]
    stats: Stats
    exact: bool

    def __init__(self, answer: "_native.Answer", path: str) -> None:
        self[:], self.measure, self.weights, self.stats, self.exact = answer
        self._path = path

    def _repr_html_(self) -> str:
        """Opens the database for itself, since results are often shown after it was closed."""
        try:
            database = _native.open(self._path, "r", {})
        except Error:
            database = None
        figures = "".join(_figure(match, _image(database, match)) for match in self[:_SHOWN])
        if len(self) > _SHOWN:
            figures += f"<p>and {len(self) - _SHOWN} more</p>"
        # The classes stop MathJax from reading dollar signs in names.
        return ('<div class="tex2jax_ignore mathjax_ignore" '
                f'style="display:flex;flex-wrap:wrap;gap:12px">{figures or "No matches"}</div>')


def _image(database: "_native.Handle | None", match: Match) -> str:
    if database is None:
        return ""
    try:
        picture = _native.thumbnail(_native.source(database, match.name, match.view), _SIDE)
    except Error:  # no sources are kept, or the object is not there now
        return ""
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f'<img alt="" src="data:image/{kind};base64,{base64.b64encode(picture).decode()}">'


def _escaped(text: str) -> str:
    return html.escape("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text))


def _figure(match: Match, image: str) -> str:
    label = f"<br>{_escaped(match.label)}" if match.label else ""
    return (f'<figure style="margin:0;width:{_SIDE}px;overflow-wrap:anywhere">{image}<figcaption>'
            f"<b>{_escaped(match.name)}</b>{label}<br>{match.distance:.4f}</figcaption></figure>")
