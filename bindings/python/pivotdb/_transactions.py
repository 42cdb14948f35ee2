"""Reading, which a database and its transactions have in common, and changing objects."""
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, Literal, Union, Unpack, overload

from . import _native
from ._arrays import rows_of
from ._description import Description
from ._errors import (ExistsError, IncompatibleError, InvalidError, NotFoundError,
                      OperatingSystemError, from_note)
from ._inputs import Array, Content, File, Image, Input, Inputs, Mesh, Source, Target, is_folder
from ._options import (AddMode, Attributes, DuplicateOptions, Filters, IdentifyOptions, Name, Path,
                       Purpose, RankingOptions, SearchOptions, Work, native_attributes,
                       native_search)
from ._records import (Duplicates, Evaluation, Identification, IdentifyScores, Info, Object,
                       Outcome, Problem, Scores)
from ._results import Results

# One of many queries: its inputs, as an object without a name; its description; or its failure.
Query = Union["_native.Addition", "_native.Capsule", Exception]

# So many queries are described at a time, since their pictures may all be in memory.
_QUERIES_AT_ONCE = 16 * len(os.sched_getaffinity(0))


class Reader:
    """A snapshot, a write transaction, or a database, which takes a snapshot for each call."""

    def __init__(self, handle: "_native.Handle", path: str, target: Target | None = None) -> None:
        self._handle = handle
        self._target = target or Target(handle)
        self.path = path

    def search(self, query: Source | Description | None = None, *, text: str | None = None,
               **options: Unpack[SearchOptions]) -> Results:
        """The stored objects nearest to a mesh, to pictures of one object, to vectors or to a
        description; or, if the database has a model, to a few words of `text`.

        By default the k=10 nearest; with a `radius`, all within it. `SearchOptions` lists the rest.
        """
        if text is None:
            capsule = self._described(query, "search", options)
        elif query is None:
            capsule = self.describe_text(text, threads=options.get("threads"))._capsule
        else:
            raise TypeError("text is a query by itself")
        return Results(_native.search(self._handle, capsule, native_search(options)), self.path)

    def search_batch(self, queries: Iterable[Source | Description] | Array,
                     **options: Unpack[SearchOptions]) -> list[Results]:
        """What `search` gives for each query, sharing passes over the index among them. Each row of
        an array of vectors is a query."""
        self._target.require_batch(queries)
        inputs = Inputs(self._target)
        natives = (_query(inputs, query) for query in queries)  # type: ignore[union-attr]
        capsules = []
        for some in self._describe_each(natives, "search", options):
            for described in some:
                if isinstance(described, Exception):
                    raise described
                capsules.append(described)
        answers = _native.search_batch(self._handle, capsules, native_search(options))
        return [Results(answer, self.path) for answer in answers]

    @overload
    def identify(self, pictures: Source | Description, *, together: Literal[True],
                 **options: Unpack[IdentifyOptions]) -> Identification: ...

    @overload
    def identify(self, pictures: bytes | File | Image | Input | Description, *,
                 together: bool = False, **options: Unpack[IdentifyOptions]) -> Identification: ...

    @overload
    def identify(self, pictures: Content | Iterable[Source | Description], *,
                 together: bool = False, **options: Unpack[IdentifyOptions]) -> Any: ...

    def identify(self, pictures: Any, *, together: bool = False,
                 **options: Unpack[IdentifyOptions]) -> Identification | list[Identification]:
        """Tells which stored object a picture shows, or that it is not in the database.

        A folder or a list gives a list with an answer for each picture, where one that cannot be
        read has an `error`. With `together`, they all show one object and get one answer.
        """
        inputs = Inputs(self._target)
        if isinstance(pictures, Description):
            return self._identified([pictures._capsule], [None], options)[0]
        if together:
            one = inputs.of(pictures)
        elif is_folder(pictures):
            objects, _ = self._target.collect(pictures, each=True, queries=True)
            return self._identify_each((("", natives, {}) for _, natives in objects), options)
        elif (item := inputs.of_item(pictures)) is not None or not isinstance(pictures, Iterable):
            one = item or inputs.of(pictures)
        else:
            return self._identify_each((_query(inputs, picture) for picture in pictures), options)
        capsule = _native.describe(self._handle, one, "identify", _threads(options))
        return self._identified([capsule], [_path(("", one, {}))], options)[0]

    def duplicates(self, **options: Unpack[DuplicateOptions]) -> list[Duplicates]:
        """Groups of confirmed copies. With a `radius`, of look-alikes that a chain of steps within
        it joins."""
        return list(_native.duplicates(self._handle, native_search(options)))

    def evaluate(self, pictures: Path | Mapping[Any, Source] | None = None,
                 **options: Unpack[RankingOptions]) -> Evaluation[Scores]:
        """Scores searches: each labelled object asks for the others with its label. Or each of the
        `pictures` asks for its own object, which its folder or its key in a dict names."""
        rows, unread = ([], []) if pictures is None else self._labelled(pictures)
        evaluation = _native.evaluate(self._handle, rows, native_search(options))
        evaluation.skipped.extend(unread)
        return evaluation

    def evaluate_identify(self, pictures: Path | Mapping[Any, Source],
                          **options: Unpack[IdentifyOptions]) -> Evaluation[IdentifyScores]:
        """Scores `identify`. Each picture's folder, or its key in a dict, is the name or the label
        of the right answer."""
        rows, unread = self._labelled(pictures)
        evaluation = _native.evaluate_identify(self._handle, rows, options)
        evaluation.skipped.extend(unread)
        return evaluation

    def describe(self, source: Source, *, purpose: Purpose = "add",
                 **work: Unpack[Work]) -> Description:
        """Describes one object as this database would store it. That serves every purpose, but one
        for "search" is made faster, and one for "identify" finds more amid clutter."""
        return Description(
            _native.describe(self._handle, Inputs(self._target).of(source), purpose, work))

    def describe_text(self, text: str, **work: Unpack[Work]) -> Description:
        """Describes a few words as a query, with the database's model."""
        return Description(_native.describe_text(self._handle, text, work))

    def description(self, name: Name, view: int | None = None) -> Description:
        """That of a stored object, which a search with it leaves out, or of one of its views."""
        return Description(_native.load(self._handle, name, view))

    def get(self, name: Name) -> Object:
        """Raises NotFoundError if there is no such object."""
        return _native.get(self._handle, name)

    def objects(self, prefix: Name = "", **filters: Unpack[Filters]) -> list[Object]:
        """The objects whose names start with `prefix` and that pass the filters, in the order of
        their names' bytes."""
        return _native.objects(self._handle, prefix, filters)

    def names(self, prefix: Name = "", **filters: Unpack[Filters]) -> list[str]:
        """The names alone of `objects`."""
        return _native.names(self._handle, prefix, filters)

    def vectors(self, name: Name, vector: str | None = None) -> Any:
        """As `Description.vectors`, of a stored object."""
        return self.description(name).vectors(vector)

    def source(self, name: Name, view: int = 0) -> bytes:
        """The file that a view was made from: a PNG for pixels, and a JPEG for a render."""
        return _native.source(self._handle, name, view)

    def mesh_source(self, name: Name) -> bytes:
        """The file that a mesh was made from."""
        return _native.source(self._handle, name, None)

    def mesh(self, name: Name) -> Mesh:
        """The triangles of a stored mesh, as NumPy arrays."""
        vertices, triangles, colours = _native.triangles(self._handle, name)
        return Mesh(rows_of(3, vertices, "float32"), rows_of(3, triangles, "uint32"),
                    rows_of(3, colours, "uint8"))

    def info(self) -> Info:
        """The settings, scales, counts and sizes."""
        return _native.info(self._handle)

    def export(self, to: Path | int, **work: Unpack[Work]) -> None:
        """Writes everything, in a portable form, to a new file or to a file descriptor."""
        if isinstance(to, int):
            return self._export_to_descriptor(to, work)
        try:
            # The export of a private database is private.
            file = open(to, "xb", opener=partial(os.open, mode=_permissions(self.path)))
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
        return info.photo_objects + info.mesh_objects + info.vector_objects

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

    def _export_to_descriptor(self, to: int, work: Work) -> None:
        """A pipe's reader may stall, and must not keep a snapshot open while it does."""
        mode = os.fstat(to).st_mode
        if not stat.S_ISFIFO(mode) and not stat.S_ISSOCK(mode):
            return _native.export(self._handle, to, work)
        import shutil
        import tempfile

        with tempfile.TemporaryFile() as spool:
            _native.export(self._handle, spool.fileno(), work)
            spool.seek(0)
            try:
                with open(to, "wb", closefd=False) as output:
                    shutil.copyfileobj(spool, output)
            except OSError as error:
                raise OperatingSystemError(f"cannot write the export: {error}") from None

    def _labelled(self, pictures: Path | Mapping[Any, Source]
                  ) -> tuple[list["_native.Addition"], list[Problem]]:
        """The pictures to score under their right answers, and the files that cannot be read."""
        objects, notes = (
            ([(name, Inputs(self._target).of(source)) for name, source in pictures.items()], ())
            if isinstance(pictures, Mapping) else self._target.collect(pictures))
        if not objects:
            raise NotFoundError("there are no pictures to score")
        return ([(name, natives, {}) for name, natives in objects],
                [Problem(note.subject, note.message or "") for note in notes if from_note(note)])

    def _described(self, source: Source | Description | None, purpose: Purpose,
                   work: Mapping[str, Any]) -> "_native.Capsule":
        if isinstance(source, Description):
            return source._capsule
        return _native.describe(self._handle, Inputs(self._target).of(source), purpose,
                                _threads(work))

    def _describe_each(self, queries: Iterable[Query], purpose: Purpose,
                       work: Mapping[str, Any]) -> Iterator[list["_native.Capsule | Exception"]]:
        """Yields their descriptions or failures in order, some at a time."""
        remaining = iter(queries)
        while some := list(islice(remaining, _QUERIES_AT_ONCE)):
            described = _native.describe_many(self._handle, some, purpose, _threads(work))
            for failure in described:
                if isinstance(failure, (IncompatibleError, NotFoundError)):  # of the model
                    raise failure
            yield described

    def _identified(self, queries: list[Any], paths: list[str | None],
                    options: Mapping[str, Any]) -> list[Identification]:
        """Each of the queries is a description or an exception."""
        capsules = [query for query in queries if not isinstance(query, Exception)]
        answers = iter(_native.identify(self._handle, capsules, options))
        identified = []
        for query, path in zip(queries, paths):
            candidates, found = ((), False) if isinstance(query, Exception) else next(answers)
            identified.append(Identification(candidates[0] if found else None, candidates, path,
                                             query if isinstance(query, Exception) else None))
        return identified

    def _identify_each(self, queries: Iterable[Query],
                       options: Mapping[str, Any]) -> list[Identification]:
        paths: list[str | None] = []

        def noting_paths() -> Iterator[Query]:
            for query in queries:
                paths.append(_path(query))
                yield query

        answers: list[Identification] = []
        for some in self._describe_each(noting_paths(), "identify", options):
            answers += self._identified(some, paths[len(answers):], options)
        return answers


def _permissions(path: str) -> int:
    try:
        return os.stat(path).st_mode & 0o666 | 0o600
    except OSError:
        return 0o600


def _threads(work: Mapping[str, Any]) -> dict[str, Any]:
    return {"threads": work.get("threads")}


def _query(inputs: Inputs, source: object) -> Query:
    if isinstance(source, Description):
        return source._capsule
    try:
        return "", inputs.of(source, True), {}
    except (TypeError, ValueError, OSError) as error:
        return error


def _path(query: Query) -> str | None:
    path = query[1][0].get("path") if isinstance(query, tuple) and len(query[1]) == 1 else None
    return None if path is None else os.fsdecode(path)


class Transaction(Reader):
    """From `Database.write`. It sees its own changes; one that is refused leaves it as it was."""

    def add(self, name: Name, source: Source | Description, *, mode: AddMode = "new",
            **attributes: Unpack[Attributes]) -> Outcome:
        """Stores an object. Other content under a taken name is an ExistsError, unless `mode` is
        "replace" or "append". Repeating a call changes nothing."""
        return _native.add(self._handle, name, self._described(source, "add", {}), mode,
                           native_attributes(attributes))

    def update(self, name: Name, **attributes: Unpack[Attributes]) -> None:
        """Changes a label, tags or metadata alone."""
        _native.update(self._handle, name, native_attributes(attributes))

    def remove(self, name: Name) -> None:
        """Raises NotFoundError if there is no such object."""
        _native.remove(self._handle, name)

    def remove_many(self, prefix: Name = "", **filters: Unpack[Filters]) -> list[str]:
        """Removes the objects that `names` gives for the same arguments, and returns those names.
        At least one argument must narrow them down."""
        if not prefix and not any(value for key, value in filters.items()
                                  if (key, value) != ("kind", "any")):
            raise InvalidError("remove_many needs a prefix or a filter")
        names = self.names(prefix, **filters)
        for name in names:
            self.remove(name)
        return names

    def remove_view(self, name: Name, view: int) -> None:
        """Removes one of an object's views, counting from 0. Later ones move up."""
        _native.remove_view(self._handle, name, view)

    def rename(self, name: Name, new_name: Name) -> None:
        """Raises ExistsError if another object has the new name."""
        _native.rename(self._handle, name, new_name)

    def __delitem__(self, name: Name) -> None:
        self.remove(name)

    def calibrate(self, **work: Unpack[Work]) -> None:
        """Sets each descriptor's scale from the collection. Distances change."""
        _native.calibrate(self._handle, work)
