"""The algorithms that the engine can stream. Each is imported only when it is chosen."""

from typing import TYPE_CHECKING, Protocol

from clustering.model.algorithm_names import STAR_COVERS, STREAMING

if TYPE_CHECKING:
    from clustering.covers.layout import Shape
    from clustering.graph.graph import Graph
    from clustering.native.kernel import Ints


class Cover(Protocol):
    def update(self, graph: "Graph", changed: "Ints") -> int:
        """Update the centres after these vertices' edges changed. Returns how many it examined."""

    def load(self, graph: "Graph", vertices: "Ints") -> None:
        """Derive what is needed from a restored or renumbered graph, and change no centre."""


def as_published(algorithm: str) -> tuple[Cover, "Shape"]:
    """An algorithm as its paper has it, with the shape of its own clusters."""
    if algorithm not in STREAMING:
        raise ValueError(f"{algorithm} cannot follow a stream: use one of {', '.join(STREAMING)}")
    if algorithm not in STAR_COVERS:
        from clustering.covers.connected import Connected

        connected = Connected(closest=algorithm != "glc", strong=algorithm == "strong-compact")
        return connected, connected
    cover = star_cover(algorithm, local=False)
    if algorithm == "dclustr":
        from clustering.covers.dclustr import FilteredStars

        return cover, FilteredStars()

    from clustering.covers.layout import Stars

    return cover, Stars()


def star_cover(algorithm: str, *, local: bool) -> Cover:
    if algorithm == "star":
        from clustering.covers.online_star import Star

        return Star()
    if algorithm == "dclustr":
        from clustering.covers.dclustr import DClustR

        return DClustR(local=local)

    from clustering.covers.icsd import Icsd

    return Icsd(local=local)
