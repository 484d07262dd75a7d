"""What one batch has touched, so that only its net change is published and stored."""

from dataclasses import dataclass, field

from clustering.ledger.cluster import Cluster
from clustering.model.events import CloseReason


@dataclass
class Journal:
    before: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """For each article that changed in any way, the clusters that held it before the batch."""
    revised: set[str] = field(default_factory=set)
    """Articles that subscribers must be sent again."""
    retracted: set[str] = field(default_factory=set)
    clusters: dict[str, Cluster] = field(default_factory=dict)
    redescribed: set[str] = field(default_factory=set)
    ended: dict[str, CloseReason | None] = field(default_factory=dict)
    """Clusters that closed, with the reason, or that merged."""
    removed_serials: list[int] = field(default_factory=list)
