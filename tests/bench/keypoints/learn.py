"""Learns the tables of descriptors/keypoints/tables.c, and prints that file.

usage: learn.py VALUES_PROGRAM FOLDER

FOLDER holds photographs of anything but what identification is measured on. Each is described as it
is and as another camera might see it. Keypoints that the known transform pairs up show how values
vary by accident; the projections keep the directions in which they vary most beyond that.
"""
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

SIGNATURE_BITS, WORD_COMPONENTS, CENTROIDS = 128, 32, 256
SETTLED_COMPONENTS = 14  # the leading ones, in which the keypoints of one word hardly differ
COMPONENT_SHIFT = 9
random = np.random.default_rng(1)


def describe(program, picture):
    program.stdin.write(np.array(picture.size, np.uint32).tobytes() + picture.tobytes())
    program.stdin.flush()
    count = int.from_bytes(program.stdout.read(4), "little")
    places = np.frombuffer(program.stdout.read(16 * count), np.float32).reshape(count, 4)
    return places, np.frombuffer(program.stdout.read(256 * count), np.int16).reshape(count, 128)


def rotation(angle):
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def photograph(picture):
    """The picture tilted, turned, blurred and lit anew, with its transform and shift."""
    tilt, axis = random.uniform(1, 1.6) ** 0.5, random.uniform(0, np.pi)
    matrix = (random.uniform(0.7, 1.2) * rotation(random.uniform(0, 2 * np.pi))
              @ np.diag([tilt, 1 / tilt]) @ rotation(axis))
    centre = np.array(picture.size) / 2
    shift, inverse = centre - matrix @ centre, np.linalg.inv(matrix)
    seen = picture.transform(picture.size, Image.AFFINE, np.c_[inverse, -inverse @ shift].ravel(),
                             Image.BILINEAR).filter(ImageFilter.GaussianBlur(random.uniform(0, 1)))
    levels = (np.arange(256) / 255) ** np.exp(random.uniform(-0.5, 0.5)) * random.uniform(140, 290)
    file = io.BytesIO()
    seen.point(list(levels.clip(0, 255).astype(int)) * 3).save(
        file, "JPEG", quality=int(random.integers(40, 90)))
    return Image.open(file), matrix, shift


def pair_up(first, second, matrix, shift):
    """The numbers of the keypoints that agree in position, size and direction."""
    sigmas = first[:, 2] * np.sqrt(np.linalg.det(matrix))
    moved = (first[:, :2] @ matrix.T + shift).astype(np.float32)
    apart = np.hypot(moved[:, :1] - second[:, 0], moved[:, 1:] - second[:, 1])
    a, b = np.nonzero(apart < sigmas[:, None])
    turns = 2 * np.pi * first[a, 3]
    normals = np.c_[np.cos(turns), np.sin(turns)] @ np.linalg.inv(matrix)
    turned = np.arctan2(normals[:, 1], normals[:, 0]) - 2 * np.pi * second[b, 3]
    same = (np.cos(turned) > np.cos(0.45)) & (abs(np.log2(second[b, 2] / sigmas[a])) < 0.4)
    return a[same], b[same]


def collect(program, folder):
    values, differences = [], []
    for path in sorted(Path(folder).rglob("*.jpg")):
        picture = Image.open(path).convert("RGB")
        places, own = describe(program, picture)
        seen, matrix, shift = photograph(picture)
        other_places, other = describe(program, seen)
        a, b = pair_up(places[:400], other_places, matrix, shift)
        values.append(own[:300])
        differences.append(own[a] - other[b])
    return np.concatenate(values).astype(np.float32), np.concatenate(differences).astype(np.float32)


def discriminants(values, differences):
    """Rows that whiten the accidental variation, by falling variance of all values along them."""
    variances, axes = np.linalg.eigh(differences.T @ differences / len(differences))
    whitening = (axes / np.sqrt(variances + 0.1 * variances.mean())).T
    _, axes = np.linalg.eigh(whitening @ np.cov(values[::4].T) @ whitening.T)
    return axes[:, ::-1].T @ whitening


def random_rotation(size):
    return np.linalg.qr(random.normal(size=(size, size)))[0]


def cluster(points):
    """k-means."""
    centroids = points[random.choice(len(points), CENTROIDS, replace=False)]
    for turn in range(20):
        sample = points[turn % 4::4] if turn < 18 else points
        nearest = ((centroids**2).sum(1) - 2 * sample @ centroids.T).argmin(1)
        sums = np.stack([np.bincount(nearest, column, CENTROIDS) for column in sample.T], 1)
        counts = np.bincount(nearest, minlength=CENTROIDS)[:, None]
        centroids = np.where(counts > 0, sums / counts.clip(1), centroids).astype(np.float32)
    return centroids


def learn(values, differences):
    rows = discriminants(values, differences)
    # Postings hold the first half of a signature, which must tell apart keypoints of one word.
    half = SIGNATURE_BITS // 2
    signature = np.concatenate([random_rotation(half) @ rows[first:first + half]
                                for first in (SETTLED_COMPONENTS, 0)])
    signature *= 99 / abs(signature).max(1, keepdims=True)
    words = np.concatenate([rows[0:WORD_COMPONENTS:2], rows[1:WORD_COMPONENTS:2]])
    words *= 20 * 2**COMPONENT_SHIFT / (values @ words.T.astype(np.float32)).std(0).mean()
    projections = np.concatenate([signature, words]).round().astype(np.float32)
    projected = values @ projections.T
    offsets = np.median(projected[::4], 0).round()
    components = (projected - offsets)[:, SIGNATURE_BITS:] // 2**COMPONENT_SHIFT
    return projections, offsets, np.stack([cluster(half) for half in np.hsplit(components, 2)])


def initialiser(table):
    parts = map(initialiser, table) if table.ndim > 1 else (str(round(value)) for value in table)
    return "{" + ", ".join(parts) + "}"


def main():
    with subprocess.Popen(sys.argv[1], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        values, differences = collect(program, sys.argv[2])
    print(len(values), "keypoints,", len(differences), "pairs", file=sys.stderr)
    projections, offsets, centroids = map(initialiser, learn(values, differences))
    print(f"""\
/* The learned tables that sift.h explains, as `make learn-keypoints` prints them. */
#include "descriptors/keypoints/sift.h"

const int16_t sift_projections[SIGNATURE_BITS + WORD_COMPONENTS][SIFT_VALUES] = {projections};

const int32_t sift_offsets[SIGNATURE_BITS + WORD_COMPONENTS] = {offsets};

const int16_t sift_centroids[2][HALF_CENTROIDS][WORD_COMPONENTS / 2] = {centroids};""")


if __name__ == "__main__":
    main()
