"""What the library returns. native/records.c fills in the members by their order."""
import json
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, TypeVar

Kind = Literal["photo", "mesh", "vectors"]
Dimensions = tuple[float, float, float]
Measure = Literal["hausdorff", "directed", "mean"]
Frame = Literal["object", "none"]
Select = Literal["pivot", "kmeans", "css"]


class Part(NamedTuple):
    """The body of a mesh that matched: its number from 1, how many of it the mesh holds, and the
    centre and the dimensions of one of those."""

    number: int
    copies: int
    centre: tuple[float, float, float]
    dimensions: Dimensions


class _MatchMembers(NamedTuple):
    name: str
    distance: float
    label: str | None
    kind: Kind
    view: int
    query_view: int
    view_name: str | None
    descriptor_distances: dict[str, float] | None


class Match(_MatchMembers):
    """A stored object near the query. `view` and `query_view` are the closest pair of views, and
    `descriptor_distances` are between those, in each descriptor's own units. A brief search
    leaves all four out.

    `metadata`, and `dimensions` and `source` as in Object, are attributes beside the tuple's
    members. So is `part`, if a search with `parts` found a body and not the whole.
    """

    dimensions: Dimensions | None = None
    source: str | None = None
    part: Part | None = None
    _metadata_json = "null"

    @cached_property
    def metadata(self) -> Any:
        return json.loads(self._metadata_json)


class Stats(NamedTuple):
    """How many objects were searched, how many were left after their summaries and after their
    sketches, and how many full distances were computed."""

    objects: int
    sketched: int
    compared: int
    distances: int
    milliseconds: float


class Candidate(NamedTuple):
    """A stored object that a picture may show, with the probability that it does. `view` and
    `query_view` agree best, in `inliers` keypoints. `outline` is where that view lies in the
    picture: x and y of its corners, clockwise from the top left, as shares of width and height."""

    name: str
    confidence: float
    label: str | None
    kind: Kind
    metadata: Any
    view: int
    query_view: int
    view_name: str | None
    inliers: int
    outline: tuple[tuple[float, float], ...] | None


class Identification(NamedTuple):
    """`match` is the first of the `candidates`, or None for "not in the database". `path` is that
    of the picture, if it is one file. One of many pictures that cannot be read has an `error`."""

    match: Candidate | None
    candidates: tuple[Candidate, ...]
    path: str | None = None
    error: Exception | None = None


class Scores(NamedTuple):
    """The Princeton Shape Benchmark's scores, as means over the queries from 0 to 1. `precision`
    is at each twentieth of recall."""

    queries: int
    nn: float
    first_tier: float
    second_tier: float
    e_measure: float
    dcg: float
    ap11: float
    precision: tuple[float, ...]


class IdentifyScores(NamedTuple):
    """Counts of pictures. Of those of a `stored` object: it is the first candidate, or among the
    first five; it is the match; another is. Of those of an `absent` one, which includes each stored
    object once more, left out: there is a match all the same."""

    stored: int
    top_1: int
    top_5: int
    named: int
    misnamed: int
    absent: int
    absent_named: int


AnyScores = TypeVar("AnyScores", Scores, IdentifyScores)


class Evaluation(NamedTuple, Generic[AnyScores]):
    overall: AnyScores
    by_class: dict[str, AnyScores]
    skipped: list["Problem"]


class Note(NamedTuple):
    """A file that was passed over, or a remark on an object or on a row or column of a CSV file."""

    kind: Literal["other", "hidden", "texture", "link", "unmatched", "unsupported", "unreadable",
                  "refused", "unlabelled", "no-metadata", "unused-label", "unused-metadata",
                  "unused-column", "text-column"]
    subject: str
    message: str | None


class SyncStep(NamedTuple):
    """`detail` is the old name of a moved object, or the cause of a failure."""

    action: Literal["added", "changed", "moved", "updated", "adopted", "removed", "failed"]
    name: str
    detail: str | None


class SyncReport(NamedTuple):
    steps: tuple[SyncStep, ...]
    unchanged: int
    notes: tuple[Note, ...]


class _DuplicateMembers(NamedTuple):
    name: str
    kind: Kind
    same_as: int
    distance: float
    scale: float
    mirrored: bool


class Duplicate(_DuplicateMembers):
    """A member or a variant in a group. `same_as` is the place of the first in its list with the
    same bytes, maybe its own. All else is against the group's first member.

    Attributes beside the tuple's members tell how a picture was edited, and whether a variant's
    shape is `changed`, by at most `deviation`.
    """

    turned = cropped = framed = marked = changed = False
    deviation = 0.0


class Duplicates(tuple[Duplicate, ...]):
    """Copies of one another, the best first. The `variants` are no copies: they are mirrored,
    scaled or slightly changed meshes. A group that has some may have a single member."""

    variants: tuple[Duplicate, ...] = ()


class View(NamedTuple):
    """`pivot` is the view's place among the object's pivots, if it is one."""

    name: str
    pivot: int | None


class MeshFacts(NamedTuple):
    """In the units of the mesh's file. Mirroring negates `handedness`."""

    file_name: str
    extent: tuple[float, float, float]
    area: float
    radius: float
    handedness: float
    vertices: int
    triangles: int


class _ObjectMembers(NamedTuple):
    name: str
    label: str | None
    tags: tuple[str, ...]
    metadata: Any
    kind: Kind
    content: bytes
    views: tuple[View, ...]
    mesh: MeshFacts | None


class Object(_ObjectMembers):
    """A stored object. `content` is equal for objects that were made from the same bytes.

    Two attributes stand beside the tuple's members: a mesh's `dimensions`, largest first, and the
    `source`, which is the path of the file or folder that `add_folder` or `sync` found it in.
    """

    dimensions: Dimensions | None = None
    source: str | None = None


class Outcome(NamedTuple):
    """What adding did, how many views it stored, and another object with the same content."""

    change: Literal["added", "replaced", "appended", "updated", "unchanged"]
    views: int
    same_as: str | None


class DescriptorInfo(NamedTuple):
    """`shape` is true if it describes a whole mesh. There is a scale and a mean for each level.
    Only vectors have `dimensions` and a `metric`."""

    name: str
    version: int
    shape: bool
    scales: tuple[float, ...]
    means: tuple[float, ...]
    dimensions: int
    metric: Literal["cosine", "l2"] | None


class Info(NamedTuple):
    """Distances from two databases compare exactly when their fingerprints are equal.
    `descriptor_names`, `vectors` and `model` are as `open` takes them."""

    format: int
    descriptors: tuple[DescriptorInfo, ...]
    frame: Frame
    select: Select
    pivots: int
    keep_sources: bool
    fingerprint: int
    photo_objects: int
    mesh_objects: int
    views: int
    sources: int
    file_bytes: int
    used_bytes: int
    vector_objects: int
    descriptor_names: str
    vectors: str | None
    model: str | None
    model_id: str | None


class Problem(NamedTuple):
    """A piece of damage, or something left out, with the name of what it affects, if any."""

    name: str | None
    message: str


class CheckSummary(NamedTuple):
    """What was checked. If `outdated`, the descriptors are another version's."""

    objects: int
    views: int
    sources: int
    outdated: bool
