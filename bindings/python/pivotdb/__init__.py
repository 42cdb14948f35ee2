"""An embeddable, persistent index that finds similar 3D objects, from photos or meshes.

    with pivotdb.open("things.db") as db:
        db.add("mug", ["front.jpg", "side.jpg"], label="kitchen")
        for match in db.search("photo.jpg", k=5):
            print(match.name, match.distance)
"""
from . import _native
from ._database import Added, Database, check, compact, import_, open
from ._description import Description, describe, fetch_model
from ._errors import (BadInputError, BusyError, ClosedError, DamagedError, Error, ExistsError,
                      IncompatibleError, InvalidError, LimitError, NotFoundError,
                      OperatingSystemError, OutOfMemoryError, ThreadError, UnsupportedError)
from ._inputs import Input, Mesh, Source
from ._options import (Attributes, DuplicateOptions, Filters, FolderOptions, IdentifyOptions,
                       RankingOptions, SearchOptions, Settings, Work)
from ._records import (Candidate, CheckSummary, DescriptorInfo, Duplicate, Duplicates, Evaluation,
                       Identification, IdentifyScores, Info, Match, MeshFacts, Note, Object,
                       Outcome, Part, Problem, Scores, Stats, SyncReport, SyncStep, View)
from ._results import Results
from ._transactions import Reader, Transaction

__version__ = _native.version

__all__ = [
    "open", "describe", "fetch_model", "check", "compact", "import_",
    "Database", "Reader", "Transaction", "Description", "Results", "Added", "Input", "Mesh",
    "Source", "Attributes", "DuplicateOptions", "Filters", "FolderOptions", "IdentifyOptions",
    "RankingOptions", "SearchOptions", "Settings", "Work",
    "Candidate", "CheckSummary", "DescriptorInfo", "Duplicate", "Duplicates", "Evaluation",
    "Identification", "IdentifyScores", "Info", "Match", "MeshFacts", "Note", "Object", "Outcome",
    "Part", "Problem", "Scores", "Stats", "SyncReport", "SyncStep", "View",
    "Error", "BadInputError", "BusyError", "ClosedError", "DamagedError", "ExistsError",
    "IncompatibleError", "InvalidError", "LimitError", "NotFoundError", "OperatingSystemError",
    "OutOfMemoryError", "ThreadError", "UnsupportedError",
]

# Tracebacks and pickles name the classes as users import them.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
