import numpy as np
import pymunk
import pytest

from butfor.core.colours import PALETTE, colour_name
from butfor.core.errors import InputError
from butfor.core.shapes import Shape, gap
from butfor.core.things import Zone, name_things
from butfor.core.times import parse_seconds


@pytest.mark.parametrize(
    ("first", "at", "second", "expected"),
    [
        (Shape.disc(1), 5, Shape.disc(2), 2),
        (Shape.disc(1), 4 + 5j, Shape.box(2, 2), 4),
        (Shape.disc(1), 0.5, Shape.box(2, 2), -1.5),
        (Shape.box(2, 2), 1.5, Shape.box(2, 2), -0.5),
        (Shape.box(2, 2), 5 + 6j, Shape.box(2, 2), 5),
        (Shape.disc(1), 3j, Shape((-9, 9), 0.5), 1.5),
    ],
)
def test_gap(first, at, second, expected):
    assert gap(first, first.placed(complex(at)), second, second.placed(0j)) == pytest.approx(
        expected
    )


def test_shapes_overlap_exactly_when_the_engine_says_so():
    rng, overlaps = np.random.default_rng(0), 0
    for _ in range(400):
        shapes = [Shape.regular(int(rng.integers(3, 7)), rng.uniform(1, 3)) for _ in range(2)]
        corners = [
            shape.placed(complex(*rng.uniform(-3, 3, 2)), rng.uniform(0, 7)) for shape in shapes
        ]
        polygons = [pymunk.Poly(None, [(c.real, c.imag) for c in hull]) for hull in corners]
        space = pymunk.Space()
        for polygon in polygons:
            polygon.body = body = pymunk.Body(1, 1)
            space.add(body, polygon)
        touching = bool(space.shape_query(polygons[0]))
        assert (gap(shapes[0], corners[0], shapes[1], corners[1]) < 0) == touching
        overlaps += touching
    assert 100 < overlaps < 300


@pytest.mark.parametrize("shape", [Shape.box(2, 5), Shape.regular(3, 2)])
def test_inertia_is_the_engine_s(shape):
    assert shape.inertia == pytest.approx(pymunk.moment_for_poly(1, shape.pairs))


@pytest.mark.parametrize("name", PALETTE)
def test_palette_colours_have_their_own_names(name):
    assert colour_name(PALETTE[name]) == name


def test_names_say_only_what_tells_objects_apart():
    red, blue = PALETTE["red"], PALETTE["blue"]
    looks = [
        (red, Shape.box(2, 2)),
        (red, Shape.box(4, 4)),
        (red, Shape.disc(1)),
        *[(blue, Shape.disc(1))] * 2,
    ]
    assert name_things(looks) == [
        "small red cube",
        "large red cube",
        "red ball",
        "blue ball 1",
        "blue ball 2",
    ]


@pytest.mark.parametrize(
    "text", ["gate=0,200,20,400", "gate = 20, 400, 0, 200", "gate=(0,200,20,400)"]
)
def test_zone_spellings(text):
    assert Zone.parse(text) == Zone("gate", 0, 200, 20, 400)


@pytest.mark.parametrize(
    "text", ["gate", "=0,0,5,5", "g=1,2,3", "g=a,b,c,d", "g=0,0,0,5", "g=0,0,nan,5"]
)
def test_bad_zones(text):
    with pytest.raises(InputError, match="zone"):
        Zone.parse(text)


def test_a_zone_is_entered_even_between_two_samples():
    zone = Zone("thin", 10, 0, 11, 10)
    assert zone.entries(np.array([0 + 5j, 20 + 5j])) == [0.5]
    assert zone.entries(np.array([0 + 15j, 20 + 15j])) == []
    assert zone.entries(np.array([10.5 + 5j, 10.6 + 5j, np.nan, 10.5 + 5j])) == []


@pytest.mark.parametrize("text", ["64.5", "64,5", "64.5 s", "64500ms", "1:04.5", "0:01:04,500"])
def test_time_spellings(text):
    assert parse_seconds(text) == pytest.approx(64.5)
