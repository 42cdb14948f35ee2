"""A picture or mesh is the same object however it arrives."""
import io
import os
import subprocess
import sys

import numpy
import pytest
from PIL import Image, ImageCms

import pivotdb


def fingerprint(source):
    described = pivotdb.describe(source, frame="none")
    return [described.values(name) for name in ("csd", "scd", "cld", "ehd")]


def as_stored(source):
    """The pixels that reached the library."""
    return numpy.asarray(Image.open(io.BytesIO(pivotdb.describe(source).source())).convert("RGBA"))


def as_file(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


@pytest.fixture
def image(views):
    return Image.open(views[1]).convert("RGB").crop((0, 10, 160, 140))


def test_files(views):
    path, data = views[0], views[0].read_bytes()
    for same in str(path), data, bytearray(data), memoryview(data), [path], numpy.array([path]):
        assert fingerprint(same) == fingerprint(path) != fingerprint(views[1])


@pytest.mark.parametrize("change", [
    lambda a: a, numpy.asfortranarray, lambda a: a[::-1].copy()[::-1], memoryview,
    lambda a: numpy.repeat(a, 2, axis=1)[:, ::2], lambda a: a[..., ::-1].copy()[..., ::-1],
    lambda a: a / 255, lambda a: (a / 255).astype("f2"), lambda a: a.astype(int),
    lambda a: (a.astype("u2") * 257).astype(">u2"),
    lambda a: numpy.dstack([a, numpy.full(a.shape[:2], 255, "u1")]),
])
def test_arrays(image, change):
    assert fingerprint(change(numpy.array(image))) == fingerprint(as_file(image))


def test_grey_arrays_and_stacks(image):
    grey = numpy.array(image.convert("L"))
    assert fingerprint(grey) == fingerprint(grey[..., None]) == fingerprint(image.convert("L"))
    assert fingerprint(grey > 200) == fingerprint((grey > 200).astype("u1") * 255)
    assert pivotdb.describe(numpy.stack([image, image.rotate(9), image.rotate(90)])).views == 3


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_images_equal_their_files(image, mode):
    image.putalpha(image.convert("L").point(lambda value: 255 - value))
    image = image.convert(mode)
    assert fingerprint(image) == fingerprint(as_file(image))


@pytest.mark.parametrize("mode", [*Image.MODES, "La", "RGBa", "I;16", "I;16L", "I;16B"])
def test_every_mode_keeps_its_greys(mode):
    ramp = Image.linear_gradient("L").resize((40, 30))
    if mode == "1":
        ramp = ramp.point(lambda value: 255 * (value > 99))
    if ";16" in mode:
        deep = numpy.array(ramp, "u2") * 257
        image = Image.frombytes(mode, ramp.size, deep.astype(">u2" if "B" in mode else "<u2"))
    else:
        via = {"La": "LA", "RGBa": "RGBA", "LAB": "RGB", "HSV": "RGB"}.get(mode, "L")
        image = ramp.convert(via).convert(mode)
    assert image.mode == mode
    assert abs(as_stored(image)[..., 1].astype(int) - ramp).max() <= 1


def test_sixteen_bits_in_the_machines_own_order():
    ramp = numpy.array(Image.linear_gradient("L").resize((40, 30)))
    image = Image.new("I;16N", (40, 30))
    deep = Image.fromarray(ramp.astype("u2") * 256 + 128)
    image.paste(deep.im, (0, 0, 40, 30))
    assert abs(as_stored(image)[..., 1].astype(int) - ramp).max() <= 1


def test_open_files(empty, sample, photo):
    written = io.BytesIO()
    written.write(photo.read_bytes())
    assert fingerprint(written) == fingerprint(written) == fingerprint(photo)
    with open(photo, "rb") as picture, open(sample / "meshes/mug/mug-1.off", "rb") as mesh:
        empty.add_many({"photo": [picture], "mesh": mesh})
    assert empty["photo"].views[0].name == photo.name
    assert empty["mesh"].mesh.file_name == "mug-1.off"


def test_deep_and_transparent_files(image):
    deep = Image.fromarray(numpy.array(image.convert("L"), "u2") * 257)
    for file in as_file(deep), as_file(image, transparency=(255, 255, 255)):
        assert fingerprint(Image.open(io.BytesIO(file))) == fingerprint(file)
    assert as_stored(Image.open(io.BytesIO(file)))[0, 0, 3] == 0
    assert fingerprint(deep) == fingerprint(image.convert("L"))
    assert fingerprint(Image.fromarray(numpy.array(deep, "f4") / 65535)) == fingerprint(deep)


def test_an_image_with_a_colour_profile_equals_its_file(image):
    """The profile is sRGB's with red and blue exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    file = as_file(image, icc_profile=profile)
    opened = Image.open(io.BytesIO(file))
    assert abs(as_stored(opened)[..., 2::-1].astype(int) - image).max() <= 1
    with pivotdb.open("a.db") as db:
        db.add_many({"file": file, "untagged": image})
        same, other = db.search(opened)
        assert same.name == "file" and same.distance < other.distance / 5


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(image, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = as_file(image, "JPEG", exif=exif, subsampling=0)
    opened = Image.open(io.BytesIO(file))
    assert fingerprint(opened) == fingerprint(file)
    assert opened.getexif()[0x112] == orientation


@pytest.mark.parametrize("source, error, words", [
    (numpy.zeros((3, 20, 20), "u1"), pivotdb.BadInputError, r"not \(3, 20, 20\)"),
    (numpy.zeros((0, 20), "u1"), pivotdb.BadInputError, "shape"),
    (numpy.zeros(20, "u1"), pivotdb.BadInputError, r"not \(20,\)"),
    (numpy.full((9, 9), 200.0), pivotdb.BadInputError, "between 0 and 1"),
    (numpy.full((9, 9), numpy.nan), pivotdb.BadInputError, "between 0 and 1"),
    (numpy.full((9, 9), -1), pivotdb.BadInputError, "between 0 and 255"),
    (numpy.zeros((9, 9), complex), TypeError, "complex"),
    (memoryview(numpy.zeros((9, 9), "f4")), ValueError, "pixels must be bytes"),
    (Image.new("RGB", (0, 4)), pivotdb.BadInputError, "empty"),
    (b"neither a picture nor a mesh", pivotdb.Error, "input 1"),
    (b"", pivotdb.Error, "."),
    ([], pivotdb.InvalidError, "."),
    ("absent.png", OSError, "absent.png"),
    (None, TypeError, "not NoneType"),
    (io.StringIO("a\nb"), TypeError, "reading bytes"),
    ([[1, 2]], TypeError, "not list"),
])
def test_wrong_pictures(source, error, words):
    with pytest.raises(error, match=words):
        pivotdb.describe(source)


CORNERS = numpy.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 4.5]])
FACES = numpy.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])


def test_meshes(empty):
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS] + [f"f {a} {b} {c}" for a, b, c in FACES + 1]
    empty.add("wedge", pivotdb.Input("\n".join(lines).encode(), "wedge.obj"))
    assert empty.get("wedge").mesh.file_name == "wedge.obj"
    for mesh in [pivotdb.Mesh(CORNERS, FACES), pivotdb.Mesh(CORNERS.tolist(), FACES.tolist()),
                 pivotdb.Mesh(numpy.asfortranarray(CORNERS, ">f4"), FACES.astype("u1")[::-1]),
                 pivotdb.Mesh(CORNERS + [5e8, 4e9, 0], FACES)]:
        assert empty.search(mesh)[0].distance < 0.01
    assert empty.search(pivotdb.Mesh(CORNERS * [4, 1, 1], FACES))[0].distance > 0.3

    red = pivotdb.describe(pivotdb.Mesh(CORNERS, FACES, [[1.0, 0, 0]] * 4)).source()
    colours = numpy.asarray(Image.open(io.BytesIO(red))).mean(axis=(0, 1))
    assert colours[0] > colours[1] + 5


def test_meshes_and_scenes_of_trimesh(empty):
    trimesh = pytest.importorskip("trimesh")
    red = trimesh.Trimesh(CORNERS, FACES, vertex_colors=[[255, 0, 0, 255]] * 4, process=False)
    scene = trimesh.Scene([trimesh.creation.box((1, 2, 3))])
    scene.add_geometry(trimesh.creation.box((1, 2, 3)),
                       transform=trimesh.transformations.translation_matrix((9, 0, 0)))
    empty.add_many({"red": red, "plain": trimesh.Trimesh(CORNERS, FACES), "scene": scene})
    assert (empty.mesh("red").vertices == CORNERS).all() and empty.mesh("plain").colours is None
    assert empty.mesh("red").colours.tolist() == [[255, 0, 0]] * 4
    assert empty["scene"].mesh.extent == (10, 2, 3)


def frames(pictures, buffer, wrap=lambda frame: frame):
    """Yields each picture in the same memory, as video capture does."""
    for picture in pictures:
        buffer[:] = picture
        yield wrap(buffer)


@pytest.mark.parametrize("wrap", [lambda frame: frame, memoryview, pivotdb.Input,
                                  lambda frame: frame[:, :]])
def test_a_generator_may_reuse_its_buffer(empty, views, wrap):
    pictures = [numpy.array(Image.open(view).convert("RGB")) for view in views[:3]]
    buffer = numpy.empty_like(pictures[0])
    empty.add("list", pictures)
    empty.add("add", frames(pictures, buffer, wrap))
    empty.add_many({"inner": frames(pictures, buffer, wrap)})
    empty.add_many(zip("012", frames(pictures, buffer, wrap)))
    empty.add_many(zip("345", frames(pictures, buffer, lambda frame: [wrap(frame)])))
    expected = [empty.source("list", view) for view in range(3)]
    assert len(set(expected)) == 3
    for name in "add", "inner":
        assert [empty.source(name, view) for view in range(3)] == expected
    assert [empty.source(name) for name in "012345"] == expected * 2
    assert empty.search_batch(frames(pictures, buffer, wrap)) == empty.search_batch(pictures)


def test_a_generator_may_reuse_its_bytes_colours_and_attributes(empty, views):
    def rows():
        data, tags, colours = bytearray(), [], numpy.zeros((4, 3), "u1")
        attributes = {"tags": tags, "metadata": tags}
        for number in range(2):
            data[:], tags[:], colours[:] = views[number].read_bytes(), [str(number)], number
            yield f"photo{number}", data, attributes
            yield f"mesh{number}", pivotdb.Mesh(CORNERS, FACES, colours)

    empty.add_many(rows())
    for number in range(2):
        assert empty.source(f"photo{number}") == views[number].read_bytes()
        assert empty[f"photo{number}"][2:4] == ((str(number),), [str(number)])
        assert (empty.mesh(f"mesh{number}").colours == number).all()


def test_a_generator_that_rewrites_one_file_is_refused(empty, views, tmp_path):
    def paths():
        for view in views:
            (tmp_path / "frame").write_bytes(view.read_bytes())
            yield tmp_path / "frame"

    with pytest.raises(RuntimeError, match="rewritten"):
        empty.add_many(zip("abc", paths()))
    assert len(empty) == 0


def test_one_query_is_no_batch(db, image, photo):
    array = numpy.array(image)
    for one in array, array[..., 0], memoryview(array), image, photo, io.BytesIO(b"a\nb"):
        with pytest.raises(TypeError, match="list of queries"):
            db.search_batch(one)
    assert db.search_batch(numpy.stack([array] * 2)) == [db.search(array)] * 2
    assert db.search_batch(numpy.stack([array[..., 0]] * 2)) == [db.search(array[..., 0])] * 2


def test_a_plain_mesh_is_pictured_in_greyscale():
    plain, painted = (
        Image.open(io.BytesIO(pivotdb.describe(pivotdb.Mesh(CORNERS, FACES, colours)).source()))
        for colours in (None, numpy.full((4, 3), 230, "uint8")))
    assert (plain.mode, painted.mode) == ("L", "RGB")
    assert numpy.max(plain) > 100
    assert numpy.abs(numpy.asarray(plain, float) - painted.convert("L")).mean() < 1


def test_a_stored_mesh_gives_its_arrays_back(empty, photo):
    colours = numpy.arange(12, dtype="uint8").reshape(4, 3)
    empty.add_many({"plain": pivotdb.Mesh(CORNERS, FACES), "photo": photo,
                    "painted": pivotdb.Mesh(CORNERS, FACES, colours)})
    plain = empty.mesh("plain")
    assert (plain.vertices == CORNERS).all() and (plain.triangles == FACES).all()
    assert plain.colours is None and (empty.mesh("painted").colours == colours).all()
    with pytest.raises(pivotdb.NotFoundError, match="not a mesh"):
        empty.mesh("photo")


@pytest.mark.parametrize("mesh, error, words", [
    (pivotdb.Mesh(CORNERS[:, :2], FACES), pivotdb.BadInputError, "vertices must have the shape"),
    (pivotdb.Mesh(CORNERS, FACES + 1), pivotdb.BadInputError, "from 0 to 3"),
    (pivotdb.Mesh(CORNERS, FACES - (1 << 32)), pivotdb.BadInputError, "from 0 to 3"),
    (pivotdb.Mesh(CORNERS, FACES / 1), TypeError, "triangles cannot be of type float64"),
    (pivotdb.Mesh(CORNERS * numpy.nan, FACES), pivotdb.BadInputError, "NaN"),
    (pivotdb.Mesh(CORNERS * 0, FACES), pivotdb.BadInputError, "zero area"),
    (pivotdb.Mesh(CORNERS, FACES, [[0, 0, 0]]), pivotdb.BadInputError, "1 colours for 4"),
])
def test_wrong_meshes(mesh, error, words):
    with pytest.raises(error, match=words):
        pivotdb.describe(mesh)


def test_names_that_are_not_utf8(photo):
    raw = b"caf\xe9 \xff"
    name = os.fsdecode(raw)
    with open(raw + b".jpg", "wb") as file:
        file.write(photo.read_bytes())
    with pivotdb.open(name + ".db") as db:
        db.add(raw, name + ".jpg", label=raw, tags=[name, "žluť"])
        (match,) = db.search(photo, label=name, tags=[raw])
        assert (match.name, match.label, match.view_name) == (name, name, name + ".jpg")
        assert db.get(match.name).tags == (name, "žluť") and db.names(raw[:4]) == [name]
        db.remove(match.name)
        with pytest.raises(pivotdb.NotFoundError) as failure:
            db.get(raw)
    assert b"caf" in str(failure.value).encode()
    assert raw + b".db" in os.listdir(b".")


def test_neither_numpy_nor_pillow_is_imported(photo):
    code = """if True:
        import pivotdb, sys
        db = pivotdb.open("a.db")
        db.add("mug", sys.argv[1])
        assert "<img" in db.search(db.source("mug"))._repr_html_()
        assert not {"numpy", "PIL"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code, photo], check=True)
