"""Chooses the cover, and the grouping that makes clusters of it."""

from clustering.covers.catalogue import Cover, as_published, star_cover
from clustering.model.algorithm_names import STAR_COVERS
from clustering.model.settings import EngineSettings
from clustering.recipe import StoryParams
from clustering.stories.grouping import Grouping
from clustering.stories.joined_stars import JoinedStars


def cover_and_grouping(settings: EngineSettings, params: StoryParams) -> tuple[Cover, Grouping]:
    """Outside `paper`, a star cover works on the changed region and its stars join into stories."""
    if settings.profile != "paper" and settings.algorithm in STAR_COVERS:
        return star_cover(settings.algorithm, local=True), JoinedStars(params)

    from clustering.stories.plain_clusters import PlainClusters  # It loads SciPy.

    cover, shape = as_published(settings.algorithm)
    return cover, PlainClusters(shape)
