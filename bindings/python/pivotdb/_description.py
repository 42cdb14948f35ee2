"""The descriptors of one object or query."""
from collections.abc import Callable
from typing import Unpack

from . import _native
from ._inputs import Inputs, Source
from ._options import SettingsAndWork, native_settings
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


def describe(source: Source, **settings: Unpack[SettingsAndWork]) -> Description:
    """Describes one mesh, or the pictures of one object, without a database."""
    return Description(_native.describe_with(Inputs().of(source), native_settings(settings)))
