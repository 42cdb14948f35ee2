"""Times OpenCV at identifying photos, on one thread: SIFT, FLANN's trees, then RANSAC.

usage: peer.py FOLDER COUNT PHOTO...

The index holds COUNT made-up photos, each with as many keypoints as pivotdb stores, drawn from the
first pictures of FOLDER and perturbed. The photos are timed once the index is built.
"""
import sys
import time
from pathlib import Path

import cv2
import numpy as np

STORED, ASKED, POOLED_PICTURES, VERIFIED = 260, 1024, 300, 5
KD_TREES = {"algorithm": 1, "trees": 4}


def make_up(folder, count):
    sift, random = cv2.SIFT_create(STORED), np.random.default_rng(1)
    paths = sorted(Path(folder).rglob("*.jpg"))
    pool = [sift.detectAndCompute(cv2.imread(str(path)), None)[1]
            for path in paths[::max(len(paths) // POOLED_PICTURES, 1)]]
    pool = np.concatenate([values for values in pool if values is not None])
    values = pool[random.integers(len(pool), size=count * STORED)]
    for part in np.array_split(values, 100):
        part += 10 * random.standard_normal(part.shape, np.float32)
    return values, 400 * random.random((len(values), 2), np.float32)


def identify(sift, index, places, path):
    """Returns the seconds that the features took."""
    picture = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
    start = time.process_time()
    points, values = sift.detectAndCompute(picture, None)
    extracting = time.process_time() - start
    nearest, squares = index.knnSearch(values, 2, params={"checks": 32})
    kept = np.flatnonzero(squares[:, 0] < 0.8**2 * squares[:, 1])
    photos = nearest[kept, 0] // STORED
    voted, votes = np.unique(photos, return_counts=True)
    for photo in voted[np.argsort(-votes)[:VERIFIED]]:
        own = kept[photos == photo]
        if len(own) >= 4:
            cv2.findHomography(places[nearest[own, 0]], cv2.KeyPoint_convert(points)[own],
                               cv2.USAC_FAST, 5)
    return extracting


def main():
    cv2.setNumThreads(1)
    values, places = make_up(sys.argv[1], int(sys.argv[2]))
    index, sift, paths = cv2.flann_Index(values, KD_TREES), cv2.SIFT_create(ASKED), sys.argv[3:]
    for _ in range(2):
        start = time.process_time()
        extracting = sum(identify(sift, index, places, path) for path in paths)
    print(f"OpenCV {cv2.__version__}: features {1e3 * extracting / len(paths):.1f} ms; "
          f"identify {1e3 * (time.process_time() - start) / len(paths):.1f} ms")


if __name__ == "__main__":
    main()
