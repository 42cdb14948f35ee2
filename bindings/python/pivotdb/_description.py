"""The descriptors of one object or query."""
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from . import _native
from ._arrays import rows_of
from ._inputs import Inputs, Source, Target
from ._options import Path, Purpose, SettingsAndWork, Work, native_settings
from ._records import Kind


class Description:
    """Made by `describe` or `Database.description`. It never changes, and serves any database that
    has the same descriptors and framing. It can be pickled."""

    __slots__ = ("_capsule",)

    def __init__(self, capsule: "_native.Capsule") -> None:
        self._capsule = capsule

    @property
    def kind(self) -> Kind:
        return _native.facts(self._capsule)[0]

    @property
    def views(self) -> int:
        return _native.facts(self._capsule)[1]

    def values(self, descriptor: str, view: int = 0) -> tuple[int, ...]:
        """One view's values, in the order of the descriptor's specification."""
        return _native.values(self._capsule, descriptor, view)

    def vectors(self, name: str | None = None) -> Any:
        """The vectors that were given under this name, or those of "model", as a NumPy array of
        float32 with a row for each view. The name may be left out if there is only one."""
        values, dimensions = _native.vectors(self._capsule, name)
        return rows_of(dimensions, values, "float32")

    def source(self, view: int = 0) -> bytes:
        """A view as a PNG or JPEG file."""
        return _native.picture(self._capsule, view)

    def to_bytes(self, *, sources: bool = True) -> bytes:
        return _native.encode(self._capsule, bool(sources))

    @classmethod
    def from_bytes(cls, encoded: bytes) -> "Description":
        """The bytes are checked, and need not be trusted."""
        return cls(_native.decode(encoded))

    def __reduce__(self) -> tuple[Callable[[bytes], "Description"], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<pivotdb.Description kind={self.kind!r} views={self.views}>"


def fetch_model(model: Path, **work: Unpack[Work]) -> None:
    """Downloads a model by its name, unless it is in the cache. `progress` counts bytes. Every call
    that is given a `model` does this first."""
    _native.fetch_model(model, work)


def ready_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings for the library, with their model fetched."""
    native = native_settings(settings)
    if native.get("model"):
        fetch_model(native["model"], progress=native.get("progress"))
    return native


def describe(source: Source, *, purpose: Purpose = "add",
             **settings: Unpack[SettingsAndWork]) -> Description:
    """Describes one object or query without a database."""
    native = ready_settings(settings)
    inputs = Inputs(Target(None, native.get("vectors"))).of(source)
    return Description(_native.describe_with(inputs, purpose, native))
