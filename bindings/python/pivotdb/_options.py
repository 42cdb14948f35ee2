"""The keyword arguments that several calls share, and their form for the C library."""
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

from ._records import Frame, Measure, Select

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


class DuplicateOptions(Work, total=False):
    """Which objects are compared, and how. None means the default."""

    radius: float | None
    weights: str | Mapping[str, float] | None
    kind: Literal["photo", "mesh", "any"] | None
    label: Name | None
    tags: Iterable[Name] | None
    labelled_only: bool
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


def native_attributes(attributes: Mapping[str, Any]) -> dict[str, Any]:
    cleared = {"label": "", "tags": (), "metadata": ""}
    native = {key: cleared.get(key) if value is None else value
              for key, value in attributes.items()}
    if attributes.get("metadata") is not None:
        native["metadata"] = json.dumps(native["metadata"], ensure_ascii=False, allow_nan=False)
    return native


def native_addition(mode: AddMode, attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {"mode": mode, "attributes": native_attributes(attributes)}


def native_search(options: Mapping[str, Any]) -> Mapping[str, Any]:
    weights = options.get("weights")
    if weights is None or not isinstance(weights, Mapping):
        return options
    return {**options,
            "weights": ",".join(f"{name}={float(weight)}" for name, weight in weights.items())}
