"""The keyword arguments that several calls share, and their form for the C library."""
import json
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict, Union

from ._records import Frame, Kind, Measure, Select

Name = str | bytes
Path = Union[str, "os.PathLike[str]", "os.PathLike[bytes]"]
Purpose = Literal["add", "search", "identify"]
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
    # As "clip:512,points:3:l2" or {"clip": 512, "points": (3, "l2")}.
    vectors: str | Iterable[str] | Mapping[str, int | tuple[int, str]] | None
    model: Path | None


class SettingsAndWork(Settings, Work, total=False):
    pass


class Attributes(TypedDict, total=False):
    """One that is not given stays as it is, and None clears it."""

    label: Name | None
    tags: Iterable[Name] | None
    metadata: Any


class FolderOptions(Attributes, Work, total=False):
    """How files become named objects, as the options of `pivotdb add` with these names."""

    name: Name | None
    group: str | None
    each: bool
    label_by_folder: bool
    labels: Path | None
    meta_csv: Path | None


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


class RankingOptions(Filters, Work, total=False):
    """How objects are ranked. The library's table of query options has the same names."""

    weights: str | Mapping[str, float] | None
    scan: bool
    measure: Measure | None
    pivots_only: bool
    by_view: bool
    adaptive: Literal["purity", "purity-star"] | None
    adaptive_power: float | None
    adaptive_depth: int | None
    rerank: bool
    same_size: bool


class SearchOptions(RankingOptions, total=False):
    k: int | None
    radius: float | None
    brief: bool
    parts: bool
    recall: float | None


class IdentifyOptions(Filters, Work, total=False):
    k: int | None


def _vector_spelling(name: str, shape: Any) -> str:
    return ":".join(map(str, [name, *shape] if isinstance(shape, (tuple, list)) else [name, shape]))


def native_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are given, with each list as one string."""
    native = {key: value for key, value in settings.items() if value is not None}
    if isinstance(vectors := native.get("vectors"), Mapping):
        native["vectors"] = [_vector_spelling(*item) for item in vectors.items()]
    for key in "descriptors", "vectors":
        if isinstance(native.get(key), Iterable) and not isinstance(native[key], str):
            native[key] = ",".join(native[key])
    return native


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


def native_folder_options(options: Mapping[str, Any]) -> dict[str, Any]:
    attributes = {key: options[key] for key in options.keys() & _CLEARED.keys()}
    return {**{key: options[key] for key in options.keys() - attributes.keys()},
            "attributes": native_attributes(attributes)}


def native_search(options: Mapping[str, Any]) -> Mapping[str, Any]:
    weights = options.get("weights")
    if weights is None or not isinstance(weights, Mapping):
        return options
    return {**options,
            "weights": ",".join(f"{name}={float(weight)}" for name, weight in weights.items())}
