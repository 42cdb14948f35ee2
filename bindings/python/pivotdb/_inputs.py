"""What objects and queries are made from, and its form for the C library."""
import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol, Union

from . import _arrays
from ._options import Name

Path = Union[str, "os.PathLike[str]", "os.PathLike[bytes]"]


class Array(Protocol):
    """A NumPy array, or anything that turns into one."""

    def __array__(self) -> Any: ...


class Image(Protocol):
    """A Pillow image."""

    def getbands(self) -> tuple[str, ...]: ...


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh from arrays of shape (n, 3): positions, vertex numbers, and a colour a vertex."""

    vertices: Any
    triangles: Any
    colours: Any = None


Content = Path | bytes | bytearray | memoryview | Array | Image | Mesh


@dataclass(frozen=True, eq=False)
class Input:
    """One picture or mesh, with more to say about it.

    `name` is what the view is called; for a mesh in bytes, its extension tells the format. A mesh
    file may refer only to files below `root`, which is by default its own folder.
    """

    content: Content
    name: Name | None = None
    _: KW_ONLY
    root: Path | None = None


# One mesh, one picture, or the pictures of one object.
Source = Content | Input | Iterable[Content | Input]


def _is_list_of_inputs(array: Any) -> bool:
    """A stack of pictures, or a column of paths."""
    dimensions = getattr(array, "ndim", 0)
    return dimensions == 4 or dimensions == 1 and getattr(array.dtype, "kind", "") in ("O", "U")


def _native_input(item: object) -> dict[str, Any] | None:
    if isinstance(item, (str, os.PathLike)):
        return {"path": item}
    if isinstance(item, (bytes, bytearray)):
        return {"bytes": item}
    if isinstance(item, memoryview):
        return {"bytes" if item.ndim == 1 else "pixels": item}
    if isinstance(item, Input):
        return {**_required_input(item.content), "name": item.name, "root": item.root}
    if isinstance(item, Mesh):
        return {"mesh": _arrays.mesh_arrays(item.vertices, item.triangles, item.colours)}
    if hasattr(item, "getbands"):
        return {"pixels": _arrays.image_pixels(item)}
    if hasattr(item, "__array__") and not _is_list_of_inputs(item):
        return {"pixels": _arrays.array_pixels(item)}
    return None


def _required_input(item: object) -> dict[str, Any]:
    native = _native_input(item)
    if native is None:
        raise TypeError("expected a path, bytes, a picture as an array or an image, or a Mesh,"
                        f" not {type(item).__name__}")
    return native


def native_inputs(source: Source) -> list[dict[str, Any]]:
    single = _native_input(source)
    if single is not None:
        return [single]
    # A file or a dict would iterate too, as lines or keys.
    if not isinstance(source, Iterable) or isinstance(source, Mapping) or hasattr(source, "read"):
        return [_required_input(source)]
    return [_required_input(item) for item in source]
