"""Which images are meant, and the queries that list them.

Each query follows an index in the order asked for, so that its first rows come at once.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any, get_args

import numpy as np

from dtgui.errors import Cancelled
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.conditions import TAKEN, Condition, Import, Label, Parameters, Subset
from dtgui.project.project import Project
from dtgui.project.schema import CELL_ORDER, NAME_ORDER
from dtgui.project.sql import id_list, storable

IN_GROUP = "(:group IS NULL OR +category IN (SELECT id FROM categories WHERE label_group = :group))"
PREDICTED = f"origin = 'predicted' AND {IN_GROUP}"
SHOWN = {
    "all": "removed = 0",
    "unlabelled": "removed = 0 AND NOT EXISTS"
    f" (SELECT 1 FROM labels WHERE image = shown.id AND {IN_GROUP})",
    "predicted": "removed = 0",  # this and the next are narrowed in `_subsets`
    "last_import": "removed = 0",
    "held_out": "removed = 0 AND held_out = 1",
    "training": "removed = 0 AND held_out = 0",
    "no_text": "removed = 0 AND text = ''",
    "missing": "removed = 0 AND missing",
    "removed": "removed = 1",
}
_FEW = 20_000  # so many are sorted sooner than they would be met in a walk through all images
_STEPS_BETWEEN_REPORTS = 500_000  # of SQLite's virtual machine


@dataclass(frozen=True, slots=True)
class Scope:
    """The images in question: those for which all of this holds. `Scope()` is every image."""

    show: str = "all"  # a key of SHOWN
    conditions: tuple[Condition, ...] = ()
    images: tuple[int, ...] | None = None  # a list of ids, which also gives their order
    group: int | None = None  # whose labels count for “unlabelled” and “predicted”; else all

    @classmethod
    def of(cls, images: Iterable[int] | None) -> "Scope":
        """These images, or for None all."""
        return cls(images=None if images is None else tuple(images))

    @property
    def is_everything(self) -> bool:
        return self == Scope(group=self.group)

    def narrowed(self, *conditions: Condition) -> "Scope":
        return replace(self, conditions=tuple(dict.fromkeys((*self.conditions, *conditions))))

    def without(self, *conditions: Condition) -> "Scope":
        kept = (one for one in self.conditions if one not in conditions)
        return replace(self, conditions=tuple(kept))

    def labels_in(self, group: int | None) -> list[Label]:
        """The conditions that ask for a label of this group."""
        labels = (one for one in self.conditions if isinstance(one, Label))
        return [one for one in labels if one.group == group and not one.negated]


EVERYTHING = Scope()


@dataclass(frozen=True, slots=True)
class Order:
    """`by` is "taken", "name", "date" (of the file), "side" (held out first),
    "confidence" or "column".

    Without it, images come as they were listed, or else as they were imported.
    """

    by: str = ""
    column: str = ""
    descending: bool = False
    group: int | None = None  # whose predictions have the confidence; else all


def scope_ids(
    project: Project,
    scope: Scope = EVERYTHING,
    order: Order | None = None,
    most: int | None = None,
    progress: Progress = silent,
) -> list[int]:
    """The images of a scope: all of them, or the first `most`."""
    order, ids = order or Order(), list[int]()
    with project.reading() as connection, _cancellable(connection, progress):
        queries, values = scope_queries(connection, scope, order)
        for query in queries:
            limit = -1 if most is None or not order.by else most - len(ids)
            # As one row: each row costs a turn at the GIL, which is slow beside other work.
            whole = f"SELECT json_group_array(id) FROM ({query} LIMIT {limit})"
            ids += json.loads(connection.execute(whole, values).fetchone()[0])
    if order.by:
        return ids
    if scope.images is None:
        return sorted(ids)[:most]
    return list(filter(set(ids).__contains__, dict.fromkeys(scope.images)))[:most]


def scope_mask(
    project: Project, scope: Scope, ids: np.ndarray, progress: Progress = silent
) -> np.ndarray:
    """Which of these ids, such as an index's, are in the scope. None of them is a removed image."""
    if scope.is_everything:
        return np.ones(len(ids), bool)
    return np.isin(ids, scope_ids(project, scope, progress=progress))


def scope_as_json(scope: Scope) -> dict[str, Any]:
    """What is remembered of a scope: all but a list of images, which may be long."""
    conditions = [[type(one).__name__, *astuple(one)] for one in scope.conditions]
    return {"show": scope.show, "conditions": conditions}


def scope_from_json(stored: Mapping[str, Any]) -> Scope:
    kinds = {kind.__name__: kind for kind in get_args(Condition)}
    conditions = tuple(
        kinds[kind](*(tuple(one) if isinstance(one, list) else one for one in fields))
        for kind, *fields in stored.get("conditions", ())
    )
    return Scope(stored.get("show", "all"), conditions)


@contextmanager
def _cancellable(connection: sqlite3.Connection, progress: Progress) -> Iterator[None]:
    report = partial(progress, Step("Listing the images"))
    connection.set_progress_handler(report, _STEPS_BETWEEN_REPORTS)
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            raise Cancelled from None
        raise
    finally:
        connection.set_progress_handler(None, 0)


def scope_queries(
    connection: sqlite3.Connection, scope: Scope, order: Order
) -> tuple[list[str], Parameters]:
    """Queries for ids, whose results make the list one after another, and their parameters."""
    values = Parameters(group=scope.group)
    condition, few = scope_sql(connection, scope, values)
    return _in_order(scope, order, condition, few, values), values


def scope_sql(connection: sqlite3.Connection, scope: Scope, values: Parameters) -> tuple[str, bool]:
    """A condition on `images AS shown`, and whether it leaves few. It adds to `values`."""
    values["group"] = scope.group
    conditions, few = [SHOWN[scope.show]], False
    for subset in _subsets(connection, scope, values):
        probe = f"SELECT count(*) < {_FEW} FROM ({subset.query} LIMIT {_FEW})"
        if not (few or subset.negated) and connection.execute(probe, values).fetchone()[0]:
            few = True
            conditions.append(f"id IN ({subset.query})")
        else:
            exists = f"EXISTS ({subset.query} AND {subset.image} = shown.id)"
            conditions.append("NOT " * subset.negated + exists)
    return " AND ".join(conditions), few


def _subsets(connection: sqlite3.Connection, scope: Scope, values: Parameters) -> Iterator[Subset]:
    if scope.images is not None:
        listed = f"SELECT value FROM json_each({values.add(id_list(scope.images))})"
        yield Subset("images", "id", f"id IN ({listed})")
    if scope.show == "predicted":
        yield Subset("labels", "image", _predictions(scope, scope.group, values))
    elif scope.show == "last_import":
        yield Import("=", None).subset(connection, values)
    elif scope.show in ("no_text", "missing", "removed"):  # rare, as a rule
        yield Subset("images", "id", SHOWN[scope.show])
    for condition in scope.conditions:
        yield condition.subset(connection, values)


def _predictions(scope: Scope, group: int | None, values: Parameters) -> str:
    """The group's predicted labels: of the scope's categories in it, if it names any."""
    asked = [category for one in scope.labels_in(group) for category in one.categories]
    among = f" AND +category IN ({', '.join(map(values.add, asked))})" if asked else ""
    return PREDICTED.replace(":group", values.add(group)) + among


def _in_order(
    scope: Scope, order: Order, condition: str, few: bool, values: Parameters
) -> list[str]:
    """Images that lack what is sorted by come last in either direction, by name."""
    images = "images AS shown" + " NOT INDEXED" * few

    def by(*keys: str) -> str:
        return "ORDER BY " + ", ".join(key + " DESC" * order.descending for key in keys)

    plain = f"SELECT id FROM {images} WHERE {condition}"
    if order.by == "name":
        return [f"{plain} {by(*NAME_ORDER, 'id')}"]
    if order.by == "date":
        return [f"{plain} {by('modified', 'id')}"]
    keys: tuple[str, ...]
    if order.by in ("taken", "column"):
        table, keys, once = "column_values", CELL_ORDER, "1"
        has = f"name = {values.add(storable(order.column) if order.by == 'column' else TAKEN)}"
    elif order.by == "confidence":
        table, has, keys = "labels", _predictions(scope, order.group, values), ("confidence",)
        once = (  # an image with several predictions goes by the least sure
            f"category = (SELECT category FROM labels WHERE image = shown.id AND {has}"
            " ORDER BY confidence LIMIT 1)"
        )
    else:
        return [f"{plain} ORDER BY held_out DESC, id"]
    joined = f"{images} CROSS JOIN {table}" if few else f"{table} CROSS JOIN {images}"
    return [
        f"SELECT id FROM {joined} WHERE image = id AND {has} AND {once} AND {condition}"
        f" {by(*keys, 'image')}",
        f"{plain} AND NOT EXISTS (SELECT 1 FROM {table} WHERE image = shown.id AND {has})"
        f" ORDER BY {', '.join(NAME_ORDER)}, id",
    ]
