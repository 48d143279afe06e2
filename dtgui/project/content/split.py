"""Which side each image is on: training, or held out for the figures."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence

import numpy as np

from dtgui.errors import DtguiError
from dtgui.project.project import Project
from dtgui.project.schema import LISTED
from dtgui.project.settings import read_setting, setting, write_setting
from dtgui.project.sql import IN_IDS, id_list
from dtgui.wording import counted

# A family takes the first answer of: the user, a split column, its being a test, the draw.
# Where a column parts two copies, both are held out, which can flatter no figure.
#
# A test has a label and no text. A prediction that was confirmed keeps an image held out, but
# moves none, or filling in labels would leave nothing to learn from.
_SIDES = f"""
SELECT family, coalesce(
    max(chosen_held_out),
    max(listed_held_out),
    max(text != '') = 0 AND NOT :draw_without_text AND (:keep_old_sides OR max(EXISTS (
        SELECT 1 FROM labels WHERE image = images.id
        AND (origin IN ('imported', 'user') OR origin = 'suggested' AND held_out)
    ))) OR max(iif(id = family, draw, 0)) < :held_out_share
) AS side
FROM images WHERE {{families}} AND {LISTED} GROUP BY family
"""
_SETTLE = f"""
UPDATE images SET held_out = side FROM ({_SIDES}) AS sides
WHERE images.family = sides.family AND held_out != side
"""
_FAMILIES_OF = f"family IN (SELECT family FROM images WHERE id {IN_IDS})"
_RULE = ("draw_without_text", "keep_old_sides", "held_out_share")


def draw(content_hash: str) -> float:
    """A number in [0, 1) that depends on the picture alone, so other images never move it."""
    digest = hashlib.sha256(f"dtgui split {content_hash}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def settle_sides(connection: sqlite3.Connection, ids: Iterable[int] | None = None) -> None:
    """Bring the sides of these images' families, or of all, in line with the rule."""
    rule = {name: read_setting(connection, name) for name in _RULE}
    families = "1" if ids is None else _FAMILIES_OF.replace("?", ":ids")
    connection.execute(
        _SETTLE.format(families=families), rule | {"ids": ids is not None and id_list(ids)}
    )


def connected(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The groups that a set of links makes, each in rising order."""
    if not (links := list(pairs)):
        return []
    # Imported here, as it takes longer than most commands that only open a project.
    from scipy.sparse import coo_array, csgraph

    members, ends = np.unique(np.ravel(links), return_inverse=True)
    graph = coo_array((np.ones(len(links)), ends.reshape(-1, 2).T), (len(members), len(members)))
    count, numbers = csgraph.connected_components(graph, directed=False)
    groups: list[list[int]] = [[] for _ in range(count)]
    for member, number in zip(members.tolist(), numbers.tolist(), strict=True):
        groups[number].append(member)
    return sorted(groups)


def count_overruled(connection: sqlite3.Connection) -> int:
    """How many images a split column put in training while it held out a relative."""
    return connection.execute(
        "SELECT count(*) FROM images"
        " WHERE listed_held_out = 0 AND held_out AND NOT removed"
        " AND family NOT IN (SELECT family FROM images WHERE chosen_held_out)"
    ).fetchone()[0]


def move_to_side(project: Project, ids: Sequence[int], held_out: bool) -> int:
    """Move images with their families, and return how many went along unasked."""
    what = counted(len(ids), "image")
    with project.editing(f"Hold out {what}" if held_out else f"Move {what} to training") as edit:
        (relatives,) = edit.execute(
            f"SELECT count(*) FROM images WHERE {_FAMILIES_OF} AND id NOT {IN_IDS}"
            " AND held_out != ? AND NOT removed",
            (id_list(ids), id_list(ids), held_out),
        ).fetchone()
        choose_side(edit, ids, held_out)
        settle_sides(edit, ids)
    return relatives


def choose_side(connection: sqlite3.Connection, ids: Sequence[int], held_out: bool) -> None:
    """Their relatives follow only for as long as they are relatives."""
    connection.execute(
        f"UPDATE images SET chosen_held_out = iif(id {IN_IDS}, ?, NULL) WHERE {_FAMILIES_OF}"
        f" AND (id {IN_IDS} OR chosen_held_out != ?)",
        (id_list(ids), held_out, id_list(ids), id_list(ids), held_out),
    )


def split_for_training(project: Project, draw_labelled: bool) -> None:
    """Bring the sides in line with labels given since the last time, and with today's rule.

    `draw_labelled` lets the draw decide for labelled images without text too.
    """
    with project.editing("Split the images for training") as edit:
        for name, value in {"keep_old_sides": False, "draw_without_text": draw_labelled}.items():
            if read_setting(edit, name) != value:
                write_setting(edit, name, value)
        settle_sides(edit)


def training_side_if_labelled_held_out(project: Project) -> list[int]:
    """The ids that `split_for_training` would put in training, without `draw_labelled`."""
    rule = dict.fromkeys(_RULE, False) | {"held_out_share": setting(project, "held_out_share")}
    sides = _SIDES.format(families="1")
    query = f"SELECT id FROM images WHERE family IN (SELECT family FROM ({sides}) WHERE NOT side)"
    with project.reading() as connection:
        return [image for (image,) in connection.execute(query, rule)]


def set_held_out_share(project: Project, share: float) -> None:
    if not 0 <= share <= 1:
        raise DtguiError("The held-out share must be between 0 and 1, such as 0.3 for 30%.")
    with project.editing(f"Hold out {share:.0%}") as edit:
        if share != read_setting(edit, "held_out_share"):
            write_setting(edit, "held_out_share", share)
            settle_sides(edit)
