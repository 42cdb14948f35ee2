"""The keyword arguments that several calls share, and their form for the C library."""
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

from ._records import Frame, Kind, Measure, Select

Name = str | bytes
AddMode = Literal["new", "replace", "append"]


class Work(TypedDict, total=False):
    """How a long call runs. `progress(done, total)` may raise to stop it."""

    threads: int | None
    progress: Callable[[int, int], object] | None


class Settings(TypedDict, total=False):
    """How objects are described. A database keeps the settings that it was created with."""

    descriptors: str | Iterable[str] | None
    frame: Frame | None
    select: Select | None
    pivots: int | None
    keep_sources: bool | None


class SettingsAndWork(Settings, Work, total=False):
    pass


class Attributes(TypedDict, total=False):
    """One that is not given stays as it is, and None clears it."""

    label: Name | None
    tags: Iterable[Name] | None
    metadata: Any


class Filters(TypedDict, total=False):
    """Which objects take part. `where` reads as "price < 20 and label in ('cup', 'mug')"."""

    where: str | None
    kind: Kind | Literal["any"] | None
    label: Name | None
    tags: Iterable[Name] | None
    labelled_only: bool


class DuplicateOptions(Filters, Work, total=False):
    """How objects are compared. None means the default."""

    radius: float | None
    weights: str | Mapping[str, float] | None
    scan: bool


class SearchOptions(DuplicateOptions, total=False):
    """With those above, the members of pvdb_query_options."""

    k: int | None
    measure: Measure | None
    pivots_only: bool
    by_view: bool
    adaptive: Literal["purity", "purity-star"] | None
    adaptive_power: float | None
    adaptive_depth: int | None
    rerank: bool
    brief: bool


def native_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    names = settings.get("descriptors")
    if names is None or isinstance(names, str):
        return dict(settings)
    return {**settings, "descriptors": ",".join(names)}


def _plain(value: Any) -> Any:
    """For JSON: NumPy's numbers and arrays as Python's."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    if type(plain) is type(value):
        raise TypeError(f"metadata cannot hold a value of type {type(value).__name__}")
    if isinstance(plain, float) and plain == plain:
        return float(str(value))  # a float32 of 0.1 is 0.1, not 0.10000000149
    return plain


_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode
_CLEARED = {"label": "", "tags": (), "metadata": ""}


def native_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Copies all that the caller might go on to change."""
    native = dict(attributes)
    for key, value in native.items():
        if value is None:
            native[key] = _CLEARED.get(key)
        elif key == "metadata":
            native[key] = _to_json(value)
        elif key == "tags" and not isinstance(value, (str, bytes)):
            native[key] = tuple(value)
    return native


def native_search(options: Mapping[str, Any]) -> Mapping[str, Any]:
    weights = options.get("weights")
    if weights is None or not isinstance(weights, Mapping):
        return options
    return {**options,
            "weights": ",".join(f"{name}={float(weight)}" for name, weight in weights.items())}
