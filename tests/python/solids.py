"""Meshes for tests: screws, vases of many shapes, and build plates that hold them."""
import math
import random

import numpy

import pivotdb


def turned(points, chance):
    axes = numpy.linalg.qr(chance.normal(size=(3, 3)))[0]
    return points @ (axes * numpy.linalg.det(axes))


def lathe(profile, sides=12):
    """A closed solid of revolution, from (radius, height) pairs that start and end on the axis."""
    angles = numpy.arange(sides) * 2 * math.pi / sides
    points = [(radius * math.cos(angle), radius * math.sin(angle), height)
              for radius, height in profile for angle in angles]
    faces = []
    for ring in range(0, len(points) - sides, sides):
        for side in range(sides):
            a, b = ring + side, ring + (side + 1) % sides
            faces += [(a, b, b + sides), (a, b + sides, a + sides)]
    return pivotdb.Mesh(numpy.array(points), numpy.array(faces))


def screw(diameter, length):
    return lathe([(0, 0), (diameter / 2, 0), (diameter / 2, length), (0.9 * diameter, length),
                  (0.9 * diameter, length + diameter), (0, length + diameter)])


def vase(number):
    chance = random.Random(number)
    height = chance.uniform(0.4, 2)
    return lathe([(0, 0), *((chance.uniform(1, 5), step * height) for step in range(6)),
                  (0, 5 * height)], chance.randrange(3, 8))


def plate(parts, seed=0):
    """Each part is turned at random, and lies 40 further along x."""
    chance = numpy.random.default_rng(seed)
    firsts = numpy.cumsum([0, *(len(part.vertices) for part in parts)])
    return pivotdb.Mesh(
        numpy.vstack([turned(part.vertices, chance) + (40 * place, 0, 0)
                      for place, part in enumerate(parts)]),
        numpy.vstack([part.triangles + first for part, first in zip(parts, firsts)]))
