"""Listing images for a person who is editing them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dtgui.progress import Progress, Step, silent
from dtgui.project.content.dates import months_and_bursts
from dtgui.project.content.images import labelled_among
from dtgui.project.content.scope import Order, Scope, scope_ids
from dtgui.project.project import Project

_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Arrangement:
    """A list as a grid shows it. By date it falls into months, and a burst takes one tile."""

    ids: list[int] = field(default_factory=list)
    tiles: list[int] = field(default_factory=list)
    months: list[tuple[int, int, int]] = field(default_factory=list)  # first tile, month, images
    stacks: dict[int, list[int]] = field(default_factory=dict)  # each tile's shots, itself first
    terms: object = None  # under which it was made, for a caller that would use it again


def arrange(
    project: Project, ids: list[int], order: Order, stacked: bool, progress: Progress = silent
) -> Arrangement:
    if order.by != "taken" or not ids:
        return Arrangement(ids, ids)
    months, follows = months_and_bursts(project, ids, progress)
    shown = np.flatnonzero(~(follows & stacked))
    ends = np.append(shown[1:], len(ids))
    bursts = ends - shown > 1
    spans = zip(shown[bursts].tolist(), ends[bursts].tolist(), strict=True)
    firsts = np.flatnonzero(np.diff(months[shown], prepend=-1))
    sizes = np.diff(shown[firsts], append=len(ids))
    return Arrangement(
        ids,
        [ids[at] for at in shown.tolist()],
        list(zip(firsts.tolist(), months[shown[firsts]].tolist(), sizes.tolist(), strict=True)),
        {ids[start]: ids[start:end] for start, end in spans},
    )


def list_again(
    project: Project, scope: Scope, order: Order, before: Sequence[int], progress: Progress = silent
) -> list[int]:
    """Images listed `before` keep their places, so that none vanishes in the middle of an edit.

    Only removal takes one off the list; new matches make a new list.
    """
    ids = scope_ids(project, scope, order, progress=progress)
    if before and ids != before and scope.show not in ("removed", "missing"):
        present = set(scope_ids(project, progress=progress))
        kept = [image for image in before if image in present]
        if set(kept).issuperset(ids):
            return kept
    return ids


def list_the_rest(
    project: Project, scope: Scope, order: Order, first: Sequence[int], progress: Progress = silent
) -> list[int]:
    """The whole list, which starts with the images that are on screen already."""
    ids, shown = scope_ids(project, scope, order, progress=progress), set(first)
    return [*first, *(image for image in ids if image not in shown)]


def next_unlabelled(
    project: Project, ids: Sequence[int], here: int, group: int | None, progress: Progress = silent
) -> int | None:
    """The position of the first image after `here` with no label in the group. It wraps round."""
    for onward in (range(here + 1, len(ids)), range(here)):
        for start in range(0, len(onward), _AT_ONCE):
            progress(Step("Looking for an unlabelled image"))
            positions = onward[start : start + _AT_ONCE]
            labelled = labelled_among(project, [ids[at] for at in positions], group)
            for at in positions:
                if ids[at] not in labelled:
                    return at
    return None
