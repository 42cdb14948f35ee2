"""An open database, and what is done to a database by its path."""
import builtins
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, Unpack

from . import _native
from ._description import Description, ready_settings
from ._errors import BadInputError, DamagedError, Error, IncompatibleError, for_object, from_note
from ._inputs import Inputs, Source, is_lazy
from ._options import (AddMode, Attributes, Filters, FolderOptions, Name, Path, Settings,
                       SettingsAndWork, Work, native_attributes, native_folder_options,
                       native_settings)
from ._records import CheckSummary, Note, Outcome, Problem, SyncReport
from ._transactions import Reader, Transaction

_MODELS = {"siglip2": "google/siglip2-base-patch16-224"}

OnError = Callable[[Name, Error], object]
Addition = tuple[Name, Source] | tuple[Name, Source, Attributes]


class Added(dict[str, Outcome | Error]):
    """What became of each of a folder's objects, with `notes` on the files passed over."""

    notes: tuple[Note, ...] = ()


class Database(Reader):
    """From `open`. Any number of threads may use it. Each change made here commits by itself."""

    def close(self) -> None:
        """Calls that are running in other threads finish first; they are not waited for."""
        _native.close(self._handle)

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @contextmanager
    def read(self) -> Iterator[Reader]:
        """A snapshot of the last commit, for this thread and the length of a `with` block."""
        handle = _native.begin(self._handle, False)
        try:
            yield Reader(handle, self.path, self._target)
        finally:
            _native.close(handle)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Waits for other writers. Commits at the end of the `with` block, unless it raises."""
        handle = _native.begin(self._handle, True)
        try:
            yield Transaction(handle, self.path, self._target)
            _native.commit(handle)
        finally:
            _native.close(handle)

    def add(self, name: Name, source: Source | Description, *, mode: AddMode = "new",
            **attributes: Unpack[Attributes]) -> Outcome:
        """As `Transaction.add`. The source is described before the writer's lock is taken."""
        description = Description(self._described(source, "add", {}))
        with self.write() as transaction:
            return transaction.add(name, description, mode=mode, **attributes)

    def add_many(self, objects: Mapping[Any, Source] | Iterable[Addition], *,
                 mode: AddMode = "new", dry_run: bool = False,
                 on_error: OnError | None = None,
                 **work: Unpack[Work]) -> list[Outcome | Error]:
        """Describes and adds many objects on all cores, committing as it goes.

        `objects` maps names to sources, or yields (name, source) or (name, source, attributes). A
        bad object does not stop the others. Afterwards `on_error` is called for each; without it,
        the first is raised. Returns what became of each object, in order.
        """
        rows: Iterable[Any] = objects.items() if isinstance(objects, Mapping) else objects
        inputs, lazy = Inputs(self._target), is_lazy(objects)
        names: list[Name] = []
        additions: list[_native.Addition | Exception] = []
        for row in rows:
            if not isinstance(row, (tuple, list)) or len(row) not in (2, 3):
                raise TypeError("each object must be (name, source) or (name, source, attributes)")
            names.append(row[0])
            try:
                additions.append((row[0], inputs.of(row[1], lazy),
                                  native_attributes(row[2]) if len(row) == 3 else {}))
            except (TypeError, ValueError, OSError) as error:
                additions.append(error)
        outcomes = _native.add_many(self._handle, additions, mode, work, bool(dry_run))
        return _reported(names, outcomes, on_error)

    def add_folder(self, *paths: Path, mode: AddMode = "new", dry_run: bool = False,
                   on_error: OnError | None = None, **options: Unpack[FolderOptions]) -> Added:
        """Adds the objects in folders and files, and names them, as `pivotdb add` does. Failures,
        also of files that cannot be read, are treated as in `add_many`."""
        names, outcomes, notes, hint = _native.add_folder(
            self._handle, paths, {**native_folder_options(options), "mode": mode}, bool(dry_run))
        if hint:
            warnings.warn(hint, stacklevel=2)
        unread = {note.subject: error for note in notes if (error := from_note(note))}
        _reported([*names, *unread], [*outcomes, *unread.values()], on_error)
        added = Added(zip(names, outcomes))
        added.notes = notes
        return added

    def sync(self, folder: Path, *, by_folder: bool = False, dry_run: bool = False,
             force: bool = False, on_error: OnError | None = None,
             **options: Unpack[FolderOptions]) -> SyncReport:
        """Makes the objects that came from a folder match it, as `pivotdb sync` does. Raises
        LimitError if most of them would be removed, unless `force` is set. Failures are treated as
        in `add_many`."""
        report = _native.sync(self._handle, folder, native_folder_options(options), bool(by_folder),
                              bool(dry_run), bool(force))
        failures = {note.subject: error for note in report.notes if (error := from_note(note))}
        failures |= {step.name: BadInputError(step.detail) for step in report.steps
                     if step.action == "failed"}
        _reported(list(failures), list(failures.values()), on_error)
        return report

    def update(self, name: Name, **attributes: Unpack[Attributes]) -> None:
        """As `Transaction.update`."""
        with self.write() as transaction:
            transaction.update(name, **attributes)

    def remove(self, name: Name) -> None:
        """As `Transaction.remove`."""
        with self.write() as transaction:
            transaction.remove(name)

    def remove_many(self, prefix: Name = "", **filters: Unpack[Filters]) -> list[str]:
        """As `Transaction.remove_many`."""
        with self.write() as transaction:
            return transaction.remove_many(prefix, **filters)

    def remove_view(self, name: Name, view: int) -> None:
        """As `Transaction.remove_view`."""
        with self.write() as transaction:
            transaction.remove_view(name, view)

    def rename(self, name: Name, new_name: Name) -> None:
        """As `Transaction.rename`."""
        with self.write() as transaction:
            transaction.rename(name, new_name)

    def __delitem__(self, name: Name) -> None:
        self.remove(name)

    def calibrate(self, **work: Unpack[Work]) -> None:
        """As `Transaction.calibrate`."""
        with self.write() as transaction:
            transaction.calibrate(**work)

    def reindex(self, *, drop_damaged: bool = False, drop_descriptors: bool = False,
                **settings: Unpack[SettingsAndWork]) -> list[Problem]:
        """Builds the index anew, changing the settings that are given; `model=""` removes the
        model. Without sources, leaving a descriptor out loses it for good, and needs
        `drop_descriptors`. Returns the objects that `drop_damaged` removed."""
        for fixed in {"keep_sources", "vectors"} & settings.keys():
            raise TypeError(f"{fixed} cannot be changed")
        given = ready_settings(settings)
        # A database that is too damaged to tell its settings can still be repaired with them.
        kept = self._settings() if given.keys() - Work.__optional_keys__ else None
        return _native.reindex(self._handle, {**(kept or {}), "model": None, **given},
                               kept is not None, bool(drop_damaged), bool(drop_descriptors))

    def backup(self, path: Path) -> None:
        """Copies the last commit to a new database. Writers need not stop."""
        _native.backup(self._handle, path)

    def _settings(self) -> dict[str, Any]:
        info = self.info()
        return {"descriptors": info.descriptor_names, "frame": info.frame, "select": info.select,
                "pivots": info.pivots, "keep_sources": info.keep_sources, "vectors": info.vectors,
                "model": info.model}

    def _require(self, wanted: Mapping[str, Any]) -> None:
        own = self._settings()
        for key in wanted.keys() & own.keys():
            if not _satisfies(key, own[key], wanted[key]):
                raise IncompatibleError(
                    f"the database has {key}={own[key]!r}, not {wanted[key]!r}"
                    + f"; call reindex(model={wanted[key]!r})" * (key == "model"))


def _words(names: str | None) -> set[str]:
    return {word.removesuffix(":cosine") for word in (names or "").replace(",", " ").split()}


def _satisfies(key: str, own: Any, wanted: Any) -> bool:
    if key in ("descriptors", "vectors"):
        return _words(wanted) <= _words(own)
    if key == "model":
        return own in (os.fspath(wanted) or None, os.path.realpath(wanted),
                       _MODELS.get(wanted, wanted))
    return bool(wanted == own)


def _reported(names: list[Any], outcomes: list[Any],
              on_error: OnError | None) -> list[Outcome | Error]:
    """Hands each failure among the outcomes to `on_error`, or raises the first."""
    failed = [place for place, outcome in enumerate(outcomes) if isinstance(outcome, Exception)]
    for place in failed:
        outcomes[place] = error = for_object(names[place], outcomes[place])
        if on_error is None:
            error.add_note(f"{names[place]!r} is the first of {len(failed)} that failed; the rest"
                           " succeeded.")
            raise error
        on_error(names[place], error)
    return outcomes


def open(path: Path, mode: Literal["r", "w", "c", "x"] = "c",
         **settings: Unpack[Settings]) -> Database:
    """Opens a database: "r" to read, "w" to write, "c" to create it too if there is none, and "x"
    only to create it. An existing database must have the settings that are given."""
    creating = mode in ("c", "x") and not os.path.exists(path)
    given = (ready_settings if creating else native_settings)(settings)
    database = Database(_native.open(path, mode, given), os.path.realpath(os.fsdecode(path)))
    try:
        if given:
            database._require(given)
    except BaseException:
        database.close()
        raise
    return database


def check(path: Path, **work: Unpack[Work]) -> CheckSummary:
    """Tests every checksum, reference and bound. Raises DamagedError, with `problems`, if any is
    wrong. Use it before opening a file that you do not trust."""
    problems: list[Problem] = []
    try:
        return _native.check(path, work, problems)
    except DamagedError as error:
        error.problems = problems
        raise


def compact(path: Path) -> None:
    """Gives free space back to the file system. Raises BusyError if the database is open."""
    _native.compact(path)


def import_(path: Path, export: Path | int, **work: Unpack[Work]) -> None:
    """Makes a new database at `path` from an export, in a file or from a file descriptor."""
    with builtins.open(export, "rb", closefd=not isinstance(export, int)) as file:
        _native.restore(path, file.fileno(), work)
