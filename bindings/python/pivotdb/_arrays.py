"""NumPy arrays and Pillow images as the library takes them. Neither package is imported before
something arrives that needs it."""
import io
import sys
from typing import Any

from ._errors import BadInputError

# Modes of Pillow that the library takes as they are, and those of more than 8 bits.
_PLAIN_MODES = {"L", "LA", "RGB", "RGBA"}
_DEEP_MODES = ("I", "F")
_GREY_MODES = {"1": "L", "La": "LA"}

# As for mesh files: beyond this many times its size from the origin, a model is moved there.
_FAR = 256


def _eight_bits(values: Any, what: str) -> Any:
    import numpy

    if values.dtype == numpy.uint8:
        return numpy.ascontiguousarray(values)
    if values.dtype.kind not in "buif":
        raise TypeError(f"{what} cannot be of type {values.dtype}")
    full = 1 if values.dtype.kind in "bf" else 65535 if values.dtype.str[1:] == "u2" else 255
    if not 0 <= values.min() <= values.max() <= full:
        raise BadInputError(f"{what} of type {values.dtype} must lie between 0 and {full}")
    scaled = values.astype(numpy.float32) * numpy.float32(255 / full)
    return numpy.ascontiguousarray(scaled.round(out=scaled), numpy.uint8)


def array_pixels(given: Any) -> Any:
    import numpy

    array = numpy.asarray(given)
    if array.ndim not in (2, 3) or not array.size or array.ndim == 3 and array.shape[2] > 4:
        raise BadInputError("a picture has the shape (height, width) or (height, width, 1 to 4),"
                            f" not {array.shape}"
                            + "; vectors need a database with vectors=..." * (array.ndim == 1))
    return _eight_bits(array, "pixels")


def vector_rows(given: Any) -> Any:
    """A copy, as rows of float32."""
    import numpy

    array = numpy.asarray(given)
    if array.dtype.kind not in "buif":
        raise TypeError(f"vectors cannot be of type {array.dtype}")
    if array.ndim not in (1, 2) or not array.size:
        raise BadInputError("vectors have the shape (dimensions,) or (views, dimensions),"
                            f" not {array.shape}")
    if array.itemsize <= 4:
        return numpy.array(array, numpy.float32, order="C", ndmin=2)
    with numpy.errstate(over="ignore"):  # the library refuses what is too large
        return numpy.array(array, numpy.float32, order="C", ndmin=2)


def _with_byte_order(image: Any) -> Any:
    """Some versions of Pillow convert the mode I;16N to black. Pasting its core copies bytes."""
    from PIL import Image

    ordered = Image.new("I;16L" if sys.byteorder == "little" else "I;16B", image.size)
    ordered.paste(image.im, (0, 0, *image.size))
    return ordered


def _deep_grey(image: Any) -> Any:
    """These modes do not say what white is: it is the least of 1, 255 and 65535 that fits."""
    if image.mode == "I;16N":
        image = _with_byte_order(image)
    whites = [65535] if ";16" in image.mode else [1, 255, 65535][image.mode == "I":]
    image = image.convert("F") if ";16" not in image.mode else image.convert("I").convert("F")
    least, most = image.getextrema()
    if not 0 <= least <= most <= 65535:
        raise BadInputError("the image's values must lie between 0 and 65535")
    scale = 255 / next(white for white in whites if most <= white)
    return image.point(lambda value: value * scale + 0.5).convert("L")


def _in_srgb(image: Any) -> Any:
    """Applies a colour profile, as the library does to a file. One that is unusable is ignored."""
    profile = image.info.get("icc_profile")
    if not profile or image.mode not in ("RGB", "RGBA", "CMYK"):
        return image
    from PIL import ImageCms

    try:
        converted = ImageCms.profileToProfile(image, io.BytesIO(profile),
                                              ImageCms.createProfile("sRGB"), outputMode="RGB")
    except ImageCms.PyCMSError:
        return image
    assert converted is not None
    if image.mode == "RGBA":
        converted.putalpha(image.getchannel("A"))
    return converted


def image_pixels(image: Any) -> memoryview:
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if not image.width or not image.height:
        raise BadInputError("the image is empty")
    if image.mode.startswith(_DEEP_MODES):
        image = _deep_grey(image)
    elif "transparency" in image.info or image.mode in ("P", "PA", "RGBa"):
        image = image.convert("RGBA")
    image = _in_srgb(image)
    if image.mode not in _PLAIN_MODES:
        image = image.convert(_GREY_MODES.get(image.mode, "RGB"))
    return memoryview(image.tobytes()).cast("B", [image.height, image.width, len(image.mode)])


def _triples(given: Any, what: str, kinds: str) -> Any:
    import numpy

    array = numpy.asarray(given)
    if array.ndim != 2 or array.shape[1] != 3 or not array.size:
        raise BadInputError(f"{what} must have the shape (n, 3), not {array.shape}")
    if array.dtype.kind not in kinds:
        raise TypeError(f"{what} cannot be of type {array.dtype}")
    return array


def rows_of(width: int, data: bytes | None, kind: str) -> Any:
    import numpy

    return None if data is None else numpy.frombuffer(data, kind).reshape(-1, width).copy()


def mesh_arrays(vertices: Any, triangles: Any, colours: Any) -> tuple[Any, ...]:
    """The arrays are copied, so that nothing can change them once the library has checked them."""
    import numpy

    positions = _triples(vertices, "vertices", "uif").astype(numpy.float64)
    indices = _triples(triangles, "triangles", "ui")
    if not 0 <= indices.min() <= indices.max() < len(positions):
        raise BadInputError(f"triangles must hold vertex numbers from 0 to {len(positions) - 1}")
    with numpy.errstate(all="ignore"):  # the library refuses what is not finite
        low, high = positions.min(axis=0), positions.max(axis=0)
        centre = (low + high) / 2
        positions -= numpy.where(abs(centre) > _FAR * (high - low).max(), centre, 0)
        arrays = positions.astype(numpy.float32, "C"), indices.astype(numpy.uint32, "C")
    if colours is None:
        return arrays
    colours = _triples(colours, "colours", "uif")
    if len(colours) != len(positions):
        raise BadInputError(f"there are {len(colours)} colours for {len(positions)} vertices")
    return *arrays, _eight_bits(colours, "colours").copy()


def trimesh_arrays(given: Any) -> tuple[Any, ...]:
    """Of a mesh of the package trimesh, or of a scene with all its meshes in their places."""
    mesh = given.to_mesh() if hasattr(given, "geometry") else given
    visual = getattr(mesh, "visual", None)
    if visual is None or visual.kind is None:
        return mesh_arrays(mesh.vertices, mesh.faces, None)
    if visual.kind == "texture":
        visual = visual.to_color()
        visual.mesh = mesh
    colours = visual.vertex_colors
    if colours.ndim == 1:  # a material of one colour
        colours = colours[None].repeat(len(mesh.vertices), axis=0)
    fits = len(colours) == len(mesh.vertices)
    return mesh_arrays(mesh.vertices, mesh.faces, colours[:, :3] if fits else None)
