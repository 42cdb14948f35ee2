"""What the library returns. native/records.c fills in the members by their order."""
import json
from functools import cached_property
from typing import Any, Literal, NamedTuple

Kind = Literal["photo", "mesh", "vectors"]
Dimensions = tuple[float, float, float]
Measure = Literal["hausdorff", "directed", "mean"]
Frame = Literal["object", "none"]
Select = Literal["pivot", "kmeans", "css"]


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

    `metadata` and a mesh's `dimensions`, largest first, are attributes beside the tuple's members.
    """

    dimensions: Dimensions | None = None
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


class Duplicate(NamedTuple):
    """A member of a group. `same_as` is the place of the group's first member with the same bytes,
    maybe its own. The distance, and a mesh's scale and mirroring, are against the first member."""

    name: str
    kind: Kind
    same_as: int
    distance: float
    scale: float
    mirrored: bool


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

    A mesh's `dimensions`, largest first, are an attribute beside the tuple's members.
    """

    dimensions: Dimensions | None = None


class Outcome(NamedTuple):
    """What adding did, how many views it stored, and another object with the same content."""

    change: Literal["added", "replaced", "appended", "updated", "unchanged"]
    views: int
    same_as: str | None


class DescriptorInfo(NamedTuple):
    """`shape` is true if it describes a whole mesh. There is a scale and a mean for each level."""

    name: str
    version: int
    shape: bool
    scales: tuple[float, ...]
    means: tuple[float, ...]


class Info(NamedTuple):
    """Distances from two databases compare exactly when their fingerprints are equal."""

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


class Problem(NamedTuple):
    """A piece of damage, with the name of the object that it affects, if any."""

    name: str | None
    message: str


class CheckSummary(NamedTuple):
    """What was checked. If `outdated`, the descriptors are another version's."""

    objects: int
    views: int
    sources: int
    outdated: bool
