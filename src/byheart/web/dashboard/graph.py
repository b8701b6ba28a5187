"""The graph: a neighbourhood, laid out on the server and drawn as SVG."""

import textwrap

import networkx
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from starlette.responses import Response

from byheart.features import neighbourhood
from byheart.features.neighbourhood import Neighbourhood, Node
from byheart.model import limits, parameters
from byheart.web.dashboard.visit import Visit

_LINE = 24
_LETTER, _LINE_HEIGHT, _PADDING, _GAP = 6.7, 15, 9, 18
_AREA_EACH = 21_000
_LINK_LABEL = (60, 30)


class Box(Struct):
    node: Node
    lines: list[str]
    width: int
    height: int
    x: int = 0
    y: int = 0

    def edge_towards(self, other: "Box") -> tuple[int, int]:
        """Where a line to the other one leaves this one, so that an arrow's head shows."""
        dx, dy = other.x - self.x, other.y - self.y
        share = min(self.width / 2 / (abs(dx) or 0.1), self.height / 2 / (abs(dy) or 0.1), 0.5)
        return round(self.x + dx * share), round(self.y + dy * share)


def page(visit: Visit) -> Response:
    id, entity = visit.given("id"), visit.given("entity")
    centre = visit.target().require()[1] if id else None
    parameters.check_size("entity", entity, None, limits.PATH)
    find = visit.find(query=visit.given("q"), kind=visit.given("kind"))
    with_entities = visit.given("show") != "links"
    found = visit.api.read(neighbourhood.around, find, id, entity, with_entities)
    boxes = _lay_out(found)
    return visit.page(
        "graph",
        centre=centre,
        boxes={box.node.key: box for box in boxes},
        edges=found.edges,
        width=max((box.x + box.width // 2 for box in boxes), default=0) + _GAP,
        height=max((box.y + box.height // 2 for box in boxes), default=0) + _GAP,
        labels=visit.labels(),
    )


def _box(node: Node) -> Box:
    label = node.label.replace("`", "")
    lines = textwrap.wrap(label, _LINE, max_lines=2 if node.memory else 1, placeholder="…")
    if lines in ([], ["…"]):  # one long word, such as a path
        lines = [f"…{label[1 - _LINE :]}"]
    letters = max(sum(map(_breadth, line)) for line in lines)
    return Box(node, lines, round(letters * _LETTER) + 2 * _PADDING, len(lines) * _LINE_HEIGHT + 10)


def _breadth(character: str) -> float:
    """In small letters."""
    return 2 if ord(character) > 0x2E7F else 1.25 if character.isupper() else 1


def _lay_out(found: Neighbourhood) -> list[Box]:
    if not (boxes := [_box(node) for node in found.nodes]):
        return []
    graph: networkx.Graph[str] = networkx.Graph()
    # A weak tie to one hidden point keeps unconnected parts from drifting to the rim.
    graph.add_edges_from(((node.key, "") for node in found.nodes), weight=0.25)
    for edge in found.edges:  # a link pulls less, to leave room for its label
        graph.add_edge(edge.source, edge.target, weight=0.35 if edge.type else 1.2)
    places = networkx.spring_layout(graph, iterations=150, seed=1)
    points = np.array([places[box.node.key] for box in boxes])
    points -= points.min(0)
    side = (len(boxes) * _AREA_EACH) ** 0.5
    points *= np.array([1.35, 0.7]) * side / np.maximum(points.max(0), 0.01)
    linked = {end for edge in found.edges if edge.type for end in (edge.source, edge.target)}
    sizes = np.array([(box.width, box.height) for box in boxes]) + _GAP
    sizes[[box.node.key in linked for box in boxes]] += _LINK_LABEL
    _separate(points, sizes)
    points -= (points - sizes / 2).min(0) - _GAP / 2
    for box, (x, y) in zip(boxes, points.round().astype(int).tolist(), strict=True):
        box.x, box.y = x, y
    return boxes


def _separate(points: NDArray[np.float64], sizes: NDArray[np.int64]) -> None:
    """Push apart the boxes that overlap, each pair the shorter way."""
    needed = (sizes[:, None] + sizes[None]) / 2
    for _ in range(100):
        apart = points[:, None] - points[None]
        overlap = needed - np.abs(apart)
        colliding = (overlap > 1).all(2) & ~np.eye(len(points), dtype=bool)
        if not colliding.any():
            return
        shorter = overlap == overlap.min(2, keepdims=True)
        points += (np.sign(apart) * overlap * shorter * colliding[..., None]).sum(1) * 0.55
