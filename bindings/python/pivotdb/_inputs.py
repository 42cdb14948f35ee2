"""What objects and queries are made from, and its form for the C library."""
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Number
from typing import Any, Protocol

from . import _arrays, _native
from ._errors import BadInputError, from_note
from ._options import Name, Path

# A pvdb_input, as a dict of its members.
NativeInput = Mapping[str, Any]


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


# A row for each view, or one for all; in a dict, under the names of the database's vectors.
Rows = Array | Sequence[float] | Sequence[Sequence[float]]
Vectors = Rows | Mapping[str, Rows]

# One mesh, one picture, or the pictures of one object; and its vectors, if the database has any.
Source = Content | Input | Vectors | Iterable[Content | Input | Vectors]


def _is_list_of_inputs(array: Any) -> bool:
    """A stack of pictures, or a column of paths."""
    dimensions = getattr(array, "ndim", 0)
    return dimensions == 4 or dimensions == 1 and getattr(array.dtype, "kind", "") in ("O", "U")


def is_lazy(items: object) -> bool:
    """Whether iterating may reuse an earlier item's memory, as video capture does."""
    return type(items) not in (list, tuple, dict) and not hasattr(items, "__array__")


def _file_input(file: Any) -> dict[str, Any]:
    """All of the file, wherever its position is, as Pillow takes it."""
    if getattr(file, "seekable", bool)():
        file.seek(0)
    data = None if isinstance(file, io.TextIOBase) else file.read()
    if not isinstance(data, (bytes, bytearray)):
        raise TypeError('a file must be open for reading bytes, as with mode "rb"')
    path = getattr(file, "name", None)
    name = os.path.basename(path) if isinstance(path, (str, bytes)) else None
    return {"bytes": data, "name": name}


def _picture_or_mesh(item: Any) -> dict[str, Any] | None:
    if isinstance(item, (str, os.PathLike)):
        return {"path": os.fspath(item)}
    if isinstance(item, (bytes, bytearray)):
        return {"bytes": item}
    if isinstance(item, memoryview):
        return {"bytes" if item.ndim == 1 else "pixels": item}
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


def _is_row(item: Any) -> bool:
    if isinstance(item, (list, tuple)):
        return bool(item) and isinstance(item[0], Number)
    return hasattr(item, "__array__") and getattr(item, "ndim", 0) == 1 \
        and not _is_list_of_inputs(item)


def is_folder(item: object) -> bool:
    return isinstance(item, (str, os.PathLike)) and os.path.isdir(item)


class Target:
    """The open database that inputs are meant for, or settings in its place."""

    def __init__(self, database: "_native.Handle | None", vectors: str | None = None) -> None:
        self.database = database
        self._vectors = vectors

    @cached_property
    def widths(self) -> set[str]:
        """The dimensions of its named vectors, which never change."""
        vectors = _native.info(self.database).vectors if self.database else self._vectors
        return {part for one in (vectors or "").split(",") for part in one.split(":")[1:2]}

    def takes_as_vectors(self, item: Any) -> bool:
        """An array of two dimensions might also be a grey picture. It is one if it holds integers,
        in rows that are as long as no vector."""
        if hasattr(item, "__array__") and getattr(item, "ndim", 0) == 2:
            return bool(self.widths) and ("float" in str(getattr(item, "dtype", "float"))
                                          or str(item.shape[1]) in self.widths)
        return (_is_row(item) or isinstance(item, (list, tuple)) and bool(item) and _is_row(item[0])
                ) and bool(self.widths)

    def collect(self, path: Path, **options: Any) -> "_native.Collection":
        if self.database:
            return _native.collect(self.database, [path], options)
        return _native.collect_without([path], options)

    def require_batch(self, queries: Any) -> None:
        """Refuses one query in place of many: a picture would iterate as rows, a file as lines."""
        shape: Sequence[int] = getattr(queries, "shape", None) or ()
        is_picture = (len(shape) == 2 and not self.takes_as_vectors(queries)
                      or len(shape) == 3 and shape[2] <= 4 and str(shape[2]) not in self.widths)
        if (is_picture and getattr(getattr(queries, "dtype", None), "kind", "") not in ("O", "U")
                or isinstance(queries, (str, bytes, bytearray, Mapping)) or hasattr(queries, "read")
                or not isinstance(queries, Iterable) or _is_row(queries)):
            raise TypeError("queries must be a list of queries, not one query")


class Inputs:
    """Turns the sources of one call into the library's inputs.

    The library reads them only after all have been gathered. So what a generator yields is copied
    at once, and a file that it rewrites between two items is refused.
    """

    def __init__(self, target: Target) -> None:
        self._target = target
        self._files: dict[str | bytes, tuple[int, int, int]] = {}

    def of(self, source: Any, lazy: bool = False) -> list[NativeInput]:
        """`lazy` says that the source itself came from a generator."""
        if is_folder(source):
            return self._of_folder(source)
        if (whole := self.of_item(source, lazy)) is not None:
            return whole
        if not isinstance(source, Iterable):
            return self._required(source, lazy)
        lazy = lazy or is_lazy(source)
        return [native for item in source for native in self._required(item, lazy)]

    def of_item(self, item: Any, lazy: bool = False) -> list[NativeInput] | None:
        """None unless the item is one picture, one mesh, or vectors."""
        if isinstance(item, Input):
            named = {} if item.name is None else {"name": item.name}
            return [{**native, "root": item.root, **named}
                    for native in self._required(item.content, lazy)]
        if self._target.takes_as_vectors(item):
            return [{"vectors": _arrays.vector_rows(item)}]
        if isinstance(item, Mapping):
            return [{"vectors": _arrays.vector_rows(rows), "name": name}
                    for name, rows in item.items()]
        native = _picture_or_mesh(item)
        return None if native is None else [self._kept(native) if lazy else native]

    def _required(self, item: object, lazy: bool) -> list[NativeInput]:
        natives = self.of_item(item, lazy)
        if natives is None:
            raise TypeError("expected a path, bytes, an open file, a picture as an array or an"
                            f" image, a mesh, or vectors, not {type(item).__name__}")
        return natives

    def _of_folder(self, folder: Path) -> list[NativeInput]:
        """All of the folder's pictures, or none."""
        objects, notes = self._target.collect(folder, name="folder")
        for error in filter(None, map(from_note, notes)):
            raise error
        if not objects:
            raise BadInputError(f"{os.fsdecode(folder)} is a folder with no picture or mesh")
        return [native for _, inputs in objects for native in inputs]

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
