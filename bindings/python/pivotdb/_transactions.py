"""Reading, which a database and its transactions have in common, and changing objects."""
import os
from collections.abc import Iterable, Iterator
from typing import Unpack

from . import _native
from ._arrays import rows_of_three
from ._description import Description
from ._errors import ExistsError, NotFoundError
from ._inputs import Inputs, Mesh, Path, Source, require_batch
from ._options import (AddMode, Attributes, DuplicateOptions, Name, SearchOptions, Work,
                       native_attributes, native_search)
from ._records import Duplicate, Info, Object, Outcome
from ._results import Results


class Reader:
    """A snapshot, a write transaction, or a database, which takes a snapshot for each call."""

    def __init__(self, handle: "_native.Handle", path: str) -> None:
        self._handle = handle
        self.path = path

    def search(self, query: Source | Description, **options: Unpack[SearchOptions]) -> Results:
        """The stored objects nearest to a mesh, to pictures of one object, or to a description.

        By default the k=10 nearest; with a `radius`, all within it. `SearchOptions` lists the rest.
        """
        capsule = self._described(query, options)
        return Results(_native.search(self._handle, capsule, native_search(options)), self.path)

    def search_batch(self, queries: Iterable[Source | Description],
                     **options: Unpack[SearchOptions]) -> list[Results]:
        """What `search` gives for each query, sharing passes over the index among them."""
        require_batch(queries)
        capsules = [self._described(query, options) for query in queries]
        answers = _native.search_batch(self._handle, capsules, native_search(options))
        return [Results(answer, self.path) for answer in answers]

    def duplicates(self, **options: Unpack[DuplicateOptions]) -> list[tuple[Duplicate, ...]]:
        """Groups of objects that a chain of steps within the radius joins, in order of names."""
        return list(_native.duplicates(self._handle, native_search(options)))

    def describe(self, source: Source, **work: Unpack[Work]) -> Description:
        """Describes one mesh, or the pictures of one object, as this database would store them."""
        return Description(_native.describe(self._handle, Inputs().of(source), work))

    def description(self, name: Name, view: int | None = None) -> Description:
        """That of a stored object, which a search with it leaves out, or of one of its views."""
        return Description(_native.load(self._handle, name, view))

    def get(self, name: Name) -> Object:
        """Raises NotFoundError if there is no such object."""
        return _native.get(self._handle, name)

    def objects(self, prefix: Name = "") -> list[Object]:
        """The objects whose names start with `prefix`, in the order of their names' bytes."""
        return _native.objects(self._handle, prefix)

    def names(self, prefix: Name = "") -> list[str]:
        """The names alone of `objects(prefix)`."""
        return _native.names(self._handle, prefix)

    def source(self, name: Name, view: int = 0) -> bytes:
        """The file that a view was made from: a PNG for pixels, and a JPEG for a render."""
        return _native.source(self._handle, name, view)

    def mesh_source(self, name: Name) -> bytes:
        """The file that a mesh was made from."""
        return _native.source(self._handle, name, None)

    def mesh(self, name: Name) -> Mesh:
        """The triangles of a stored mesh, as NumPy arrays."""
        vertices, triangles, colours = _native.triangles(self._handle, name)
        return Mesh(rows_of_three(vertices, "float32"), rows_of_three(triangles, "uint32"),
                    rows_of_three(colours, "uint8"))

    def info(self) -> Info:
        """The settings, scales, counts and sizes."""
        return _native.info(self._handle)

    def export(self, to: Path | int, **work: Unpack[Work]) -> None:
        """Writes everything, in a portable form, to a new file or to a file descriptor."""
        if isinstance(to, int):
            return _native.export(self._handle, to, work)
        try:
            file = open(to, "xb")
        except FileExistsError as error:
            raise ExistsError(str(error)) from None
        try:
            with file:
                _native.export(self._handle, file.fileno(), work)
                os.fsync(file)
        except BaseException:
            os.unlink(to)
            raise

    def __len__(self) -> int:
        info = self.info()
        return info.photo_objects + info.mesh_objects

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, name: Name) -> Object:
        return self.get(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __contains__(self, name: Name) -> bool:
        try:
            self.get(name)
        except NotFoundError:
            return False
        return True

    def __repr__(self) -> str:
        return f"<pivotdb.{type(self).__name__} {self.path!r}>"

    def _described(self, source: Source | Description, work: Work) -> "_native.Capsule":
        if isinstance(source, Description):
            return source._capsule
        return _native.describe(self._handle, Inputs().of(source),
                                {"threads": work.get("threads")})


class Transaction(Reader):
    """From `Database.write`. It sees its own changes; one that is refused leaves it as it was."""

    def add(self, name: Name, source: Source | Description, *, mode: AddMode = "new",
            **attributes: Unpack[Attributes]) -> Outcome:
        """Stores an object. Other content under a taken name is an ExistsError, unless `mode` is
        "replace" or "append". Repeating a call changes nothing."""
        return _native.add(self._handle, name, self._described(source, {}), mode,
                           native_attributes(attributes))

    def update(self, name: Name, **attributes: Unpack[Attributes]) -> None:
        """Changes a label, tags or metadata alone."""
        _native.update(self._handle, name, native_attributes(attributes))

    def remove(self, name: Name) -> None:
        """Raises NotFoundError if there is no such object."""
        _native.remove(self._handle, name)

    def __delitem__(self, name: Name) -> None:
        self.remove(name)

    def calibrate(self, **work: Unpack[Work]) -> None:
        """Sets each descriptor's scale from the collection. Distances change."""
        _native.calibrate(self._handle, work)
