"""Images that show one picture: as the import found them, and mirrored or cropped."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from dtgui.imaging.miniatures import as_rows, palettes
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.copies import copy_pairs, fingerprint_of
from dtgui.project.content.reviewed import found_fine, mark_fine
from dtgui.project.content.sample_table import Sample
from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import Run
from dtgui.project.sql import IN_IDS, id_list
from dtgui.scoring.close_pairs import close_pairs
from dtgui.workflow.curation.review.copy_verdicts import CopyVerdicts
from dtgui.workflow.index.index_cache import IndexCache

_SMALL_GROUP = 8  # in which every pair is compared
_BY_COLOUR, _BY_FEATURES = 2, 2  # candidates for each image


class CopyPair(NamedTuple):
    original: int
    copy: int
    how: str  # "identical", "copy", "mirrored", "cropped" or "mirrored and cropped"


def plain_copies(indexes: IndexCache, progress: Progress = silent) -> list[CopyPair]:
    """The import's near-copies that bear a closer look, which colour variants do not."""
    samples = indexes.samples()
    pairs: list[tuple[Sample, Sample]] = []
    for group in connected(copy_pairs(indexes.project)):
        members = [samples[row] for row in samples.rows_of(group)]
        if len(members) <= _SMALL_GROUP:
            pairs += combinations(members, 2)
        else:
            pairs += [(members[0], one) for one in members[2:]]
            pairs += pairwise(sorted(members, key=lambda sample: sample.hash))
            pairs.append((members[0], members[1]))
    return _verified(indexes.project, pairs, len(pairs), "Comparing copies", progress)


def altered_copies(
    indexes: IndexCache, run: Run | None, progress: Progress = silent
) -> list[CopyPair]:
    """Each image's nearest by colour, and by a run's features, are compared closely."""
    project, samples = indexes.project, indexes.samples()
    samples = samples[np.sort(np.unique(samples.hashes, return_index=True)[1])]

    def colours(rows: np.ndarray) -> np.ndarray:
        with project.reading() as connection:
            marks = [fingerprint_of(connection, samples[row].hash) for row in rows]
        return palettes(as_rows(mark or bytes(769) for mark in marks))

    likely = close_pairs(colours, len(samples), _BY_COLOUR, progress)
    if run is not None:
        # The plain features, as a learned metric ignores what the texts do not tell apart.
        index = indexes.of(baseline_of(list_runs(project), run), progress)
        ids = samples.ids
        placed = np.flatnonzero(np.isin(ids, index.ids))
        rows = index.rows_of(ids[placed])
        near = close_pairs(
            lambda some: index.vectors(rows[some]), len(rows), _BY_FEATURES, progress
        )
        likely = np.unique(np.vstack([likely, placed[near]]), axis=0)
    pairs = ((samples[one], samples[other]) for one, other in likely)
    return _verified(project, pairs, len(likely), "Comparing look-alikes", progress)


def copies_still_open(project: Project, links: Sequence[CopyPair]) -> list[CopyPair]:
    """Each copy beside the best of its group: one that is not cropped, and the largest file."""
    groups = connected(link[:2] for link in links)
    with project.reading() as connection:
        query = f"SELECT id, size FROM images WHERE id {IN_IDS} AND NOT removed"
        sizes = dict(connection.execute(query, (id_list(i for group in groups for i in group),)))
    plain = connected(link[:2] for link in links if link.how in ("identical", "copy"))
    twins = {image: group for group in plain for image in group}
    cut = {i for one in links if "cropped" in one.how for i in twins.get(one.copy, [one.copy])}
    ways = {frozenset(link[:2]): link.how for link in links}
    fine = {frozenset((image, int(other))) for image, other in found_fine(project, "copy")}
    pairs = []
    for group in groups:
        ranked = sorted(sizes.keys() & group, key=lambda i: (i in cut, -sizes[i], i))
        for copy in ranked[1:]:
            if (pair := frozenset((ranked[0], copy))) not in fine:
                by_chain = "copy" if twins.get(copy) is twins.get(ranked[0], ()) else "altered"
                pairs.append(CopyPair(ranked[0], copy, ways.get(pair, by_chain)))
    return pairs


def mark_copies_fine(project: Project, pairs: Sequence[CopyPair]) -> None:
    mark_fine(project, "copy", [(pair.copy, pair.original) for pair in pairs])


def _verified(
    project: Project,
    pairs: Iterable[tuple[Sample, Sample]],
    count: int,
    stage: str,
    progress: Progress,
) -> list[CopyPair]:
    found = []
    with CopyVerdicts(project) as verdicts:
        for done, pair in enumerate(pairs):
            if done % 16 == 0:
                progress(Step(stage, done, count))
            if verdict := verdicts.compare(*pair):
                found.append(CopyPair(verdict[0].id, verdict[1].id, verdict[2]))
    return found
