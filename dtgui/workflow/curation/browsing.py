"""Listing images for a person who is editing them."""

from collections.abc import Sequence
from dataclasses import dataclass

from dtgui.project.content.images import Filter, filtered_ids
from dtgui.project.project import Project


@dataclass(frozen=True, slots=True)
class ImageList:
    ids: Sequence[int]
    unlabelled: set[int]


def list_images(project: Project, chosen: Filter, before: Sequence[int] = ()) -> ImageList:
    """Images listed `before` keep their places, so that none vanishes in the middle of an edit.

    Only removal takes one off the list; new matches make a new list.
    """
    ids = filtered_ids(project, chosen)
    if before and ids != before and chosen.show not in ("removed", "missing"):
        present = set(filtered_ids(project, Filter()))
        kept = [image for image in before if image in present]
        if set(kept).issuperset(ids):
            ids = kept
    return ImageList(ids, set(filtered_ids(project, Filter("unlabelled"))))
