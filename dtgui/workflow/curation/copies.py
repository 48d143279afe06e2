"""Review's list of the images that show one picture, each beside the best of its kind."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from dtgui.imaging.decode import ImageError, open_image
from dtgui.progress import Progress, silent
from dtgui.project.content.copies import copy_pairs
from dtgui.project.content.edits import found_fine, mark_fine
from dtgui.project.content.files import files_by_id
from dtgui.project.content.samples import Sample
from dtgui.project.content.split import connected
from dtgui.project.project import Project
from dtgui.project.runs.choice import baseline_of
from dtgui.project.runs.registry import list_runs
from dtgui.project.runs.run import Run
from dtgui.workflow.index.copy_search import compare_pairs, look_alikes
from dtgui.workflow.index.index_cache import IndexCache

_SMALL_GROUP = 8  # in which every pair is compared


class CopyPair(NamedTuple):
    original: int
    copy: int
    how: str  # "identical", "copy", "turned", "mirrored", "cropped" or "mirrored and cropped"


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
    return _as_ids(compare_pairs(indexes.project, pairs, len(pairs), "Comparing copies", progress))


def altered_copies(
    indexes: IndexCache, run: Run | None, progress: Progress = silent
) -> list[CopyPair]:
    """Those that only a search among look-alikes finds, such as crops."""
    # The plain features, as a learned metric ignores what the texts do not tell apart.
    index = indexes.of(baseline_of(list_runs(indexes.project), run), progress) if run else None
    samples, rows = indexes.samples(), look_alikes(indexes, index, progress)
    pairs = ((samples[one], samples[other]) for one, other in rows)
    found = compare_pairs(indexes.project, pairs, len(rows), "Comparing look-alikes", progress)
    return _as_ids(found)


def copies_still_open(project: Project, links: Sequence[CopyPair]) -> list[CopyPair]:
    """Each copy beside the best of its group: not cropped, with most pixels, the largest file."""
    groups = connected(link[:2] for link in links)
    files = files_by_id(project, (image for group in groups for image in group))
    present = {file.id: file for file in files if not (file.removed or file.dropped)}
    plain = connected(link[:2] for link in links if link.how in ("identical", "copy"))
    twins = {image: group for group in plain for image in group}
    cut = {i for one in links if "cropped" in one.how for i in twins.get(one.copy, [one.copy])}
    ways = {frozenset(link[:2]): link.how for link in links}
    fine = {frozenset((image, int(other))) for image, other in found_fine(project, "copy")}

    def rank(image: int) -> tuple[int, ...]:
        file = present[image]
        pixels = _pixel_count(project.locate(file.path), file.checksum)
        # Of two mirror images, the one that came first is likelier the right way round.
        return image in cut, -pixels, twins.get(image, [image])[0], -file.size, image

    pairs = []
    for group in groups:
        ranked = sorted(present.keys() & group, key=rank)
        for copy in ranked[1:]:
            if (pair := frozenset((ranked[0], copy))) not in fine:
                by_chain = "copy" if twins.get(copy) is twins.get(ranked[0], ()) else "altered"
                pairs.append(CopyPair(ranked[0], copy, ways.get(pair, by_chain)))
    return pairs


def mark_copies_fine(project: Project, pairs: Sequence[CopyPair]) -> None:
    mark_fine(project, "copy", [(pair.copy, pair.original) for pair in pairs])


def _as_ids(verdicts: Iterable[tuple[Sample, Sample, str]]) -> list[CopyPair]:
    return [CopyPair(whole.id, part.id, how) for whole, part, how in verdicts]


@lru_cache(maxsize=2**16)  # the list is ranked again after every edit
def _pixel_count(path: Path, checksum: str) -> int:
    try:
        with open_image(path) as image:
            return image.width * image.height
    except ImageError:
        return 0
