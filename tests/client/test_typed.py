from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import pytest

from standup_client.base.typed import Line, Malformed, decode, encode


class Colour(Enum):
    RED = "red"


class Point(NamedTuple):
    x: float
    label: Line = ""


@dataclass
class Drawing:
    name: str
    colour: Colour | None = None
    points: tuple[Point, ...] = ()
    layers: dict[str, list[int]] = field(default_factory=dict)


def test_a_record_survives_the_trip_through_json():
    drawing = Drawing("a", Colour.RED, (Point(1.5, "b"),), {"top": [1, 2]})
    assert decode(Drawing, encode(drawing)) == drawing


def test_a_newer_peers_fields_are_ignored_and_null_takes_the_default():
    assert decode(Drawing, {"name": "a", "points": None, "added_later": 1}) == Drawing("a")


def test_a_line_cannot_steer_a_terminal():
    assert decode(Point, {"x": 0, "label": "a\x1b[2J\nb"}).label == "a[2J b"


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ([], "must be an object"),
        ({}, "missing 1 required positional argument: 'name'"),
        ({"name": 7}, "name: must be text"),
        ({"name": "a", "colour": "blue"}, "colour: must be one of"),
        ({"name": "a", "points": [{"x": float("nan")}]}, "points: x: must be a number"),
        ({"name": "a", "layers": {"top": [True]}}, "layers: must be a whole number"),
    ],
)
def test_a_wrong_shape_is_refused_by_name(value, problem):
    with pytest.raises(Malformed, match=problem):
        decode(Drawing, value)
