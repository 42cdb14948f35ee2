"""What objects and queries are made from, and its form for the C library."""
import io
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


class File(Protocol):
    """A file that is open for reading bytes."""

    def read(self) -> bytes: ...


class Trimesh(Protocol):
    """A mesh or a scene of the package trimesh."""

    @property
    def triangles(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh from arrays of shape (n, 3): positions, vertex numbers, and a colour a vertex."""

    vertices: Any
    triangles: Any
    colours: Any = None


Content = Path | bytes | bytearray | memoryview | File | Array | Image | Mesh | Trimesh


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


def is_lazy(items: object) -> bool:
    """Whether iterating may run code that reuses an earlier item's memory, as video capture does."""
    return type(items) not in (list, tuple, dict) and not hasattr(items, "__array__")


def require_batch(queries: Any) -> None:
    """Refuses one query in place of many: a picture would iterate as its rows, a file as lines."""
    shape = getattr(queries, "shape", None) or ()
    is_picture = len(shape) == 2 or len(shape) == 3 and shape[2] <= 4
    if (is_picture and getattr(getattr(queries, "dtype", None), "kind", "") not in ("O", "U")
            or isinstance(queries, (str, bytes, bytearray, Mapping)) or hasattr(queries, "read")
            or not isinstance(queries, Iterable)):
        raise TypeError("queries must be a list of queries, not one query")


def _file_input(file: Any) -> dict[str, Any]:
    """All of the file, wherever its position is, as Pillow takes it."""
    if getattr(file, "seekable", bool)():
        file.seek(0)
    data = None if isinstance(file, io.TextIOBase) else file.read()
    if not isinstance(data, (bytes, bytearray)):
        raise TypeError('a file must be open for reading bytes, as with mode "rb"')
    name = getattr(file, "name", None)
    return {"bytes": data, "name": os.path.basename(name) if isinstance(name, (str, bytes)) else None}


def _native_input(item: Any) -> dict[str, Any] | None:
    """None if the item is not one picture or mesh."""
    if isinstance(item, (str, os.PathLike)):
        return {"path": os.fspath(item)}
    if isinstance(item, (bytes, bytearray)):
        return {"bytes": item}
    if isinstance(item, memoryview):
        return {"bytes" if item.ndim == 1 else "pixels": item}
    if isinstance(item, Input):
        native = {**_required_input(item.content), "root": item.root}
        return native if item.name is None else {**native, "name": item.name}
    if isinstance(item, Mesh):
        return {"mesh": _arrays.mesh_arrays(item.vertices, item.triangles, item.colours)}
    if hasattr(item, "getbands"):
        return {"pixels": _arrays.image_pixels(item)}
    if hasattr(item, "__array__"):
        return None if _is_list_of_inputs(item) else {"pixels": _arrays.array_pixels(item)}
    if hasattr(item, "read"):
        return _file_input(item)
    if hasattr(type(item), "triangles"):
        return {"mesh": _arrays.trimesh_arrays(item)}
    return None


def _required_input(item: object) -> dict[str, Any]:
    native = _native_input(item)
    if native is None:
        raise TypeError("expected a path, bytes, an open file, a picture as an array or an image,"
                        f" or a mesh, not {type(item).__name__}")
    return native


class Inputs:
    """Turns the sources of one call into the library's inputs.

    The library reads them only after all have been gathered. So what a generator yields is copied
    at once, and a file that it rewrites between two items is refused.
    """

    def __init__(self) -> None:
        self._files: dict[str | bytes, tuple[int, int, int]] = {}

    def of(self, source: Source, lazy: bool = False) -> list[dict[str, Any]]:
        single = _native_input(source)
        if single is not None:
            return [self._kept(single) if lazy else single]
        # A dict would iterate too, as its keys.
        if not isinstance(source, Iterable) or isinstance(source, Mapping):
            return [_required_input(source)]
        if lazy or is_lazy(source):
            return [self._kept(_required_input(item)) for item in source]
        return [_required_input(item) for item in source]

    def _kept(self, native: dict[str, Any]) -> dict[str, Any]:
        if "bytes" in native:
            native["bytes"] = bytes(native["bytes"])
        elif "pixels" in native:
            view = memoryview(native["pixels"])
            if not isinstance(view.obj, bytes) and view.nbytes:
                native["pixels"] = memoryview(view.tobytes()).cast(view.format, view.shape or ())
        elif "path" in native:
            self._require_unchanged(native["path"])
        return native

    def _require_unchanged(self, path: str | bytes) -> None:
        try:
            facts = os.stat(path)
        except OSError:  # the library reports it
            return
        version = facts.st_ino, facts.st_size, facts.st_mtime_ns
        if self._files.setdefault(path, version) != version:
            raise RuntimeError(f"{path!r} was rewritten before it could be read; yield its bytes")
