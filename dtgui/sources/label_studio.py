"""Label Studio's exports: whole tasks in JSON, and the flat JSON-MIN and CSV."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from dtgui.sources.json_data import cell_of, grid_of_objects, holds_objects, objects_in
from dtgui.sources.record import Columns
from dtgui.sources.shops import image_columns
from dtgui.sources.tables.cells import list_cell, mostly, names_images, parse_split
from dtgui.sources.tables.grid import Grid
from dtgui.sources.tables.guessing import has_words, is_prose
from dtgui.sources.tables.names import Role, column_key, is_id, role_of

_BOOKKEEPING = {
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "history",
}
_USUAL_CHOICES = ("choice", "choices", "sentiment")


def label_studio_grid(value: Any, tick: Callable[[], None]) -> Grid | None:
    """The table in a JSON export of either kind, or in the file of one task or annotation."""
    items = [value] if isinstance(value, dict) else value
    if not holds_objects(items):
        return None
    first = items[0]
    if _is_flat(first):
        rows = (
            {name: _flat_cell(part) for name, part in item.items()} for item in objects_in(items)
        )
        return grid_of_objects(rows, tick)
    if "result" in first and isinstance(first.get("task"), dict):
        items = [{**first["task"], "annotations": [first]}]
    if not isinstance(items[0].get("data"), dict) or not items[0].keys() & {
        "annotations",
        "completions",
    }:
        return None
    roles: dict[str, Role] = {}
    grid = grid_of_objects((_task_row(task, roles) for task in objects_in(items)), tick)
    return _with_roles(grid, roles)


def label_studio_layout(grid: Grid) -> Grid | None:
    """In the flat exports, one choice or text is written bare, and all else as JSON."""
    if not _is_flat(grid.header):
        return None
    roles: dict[str, Role] = {}
    rows = list(grid.named_rows())
    bookkeeping = grid.called(*_BOOKKEEPING)
    names = [name for name in grid.header if name not in bookkeeping]
    for _, row in rows:
        for name in names:
            if answers := list(_answers(_parsed(row[name]))):
                roles[name] = answers[0][0]
                row[name] = list_cell(answer for _, answer in answers)
    grid = grid.with_rows(rows)
    for name in names:
        cells = grid.sampled(name)
        if name in roles or is_id(name) or not mostly(cells, has_words):
            continue
        if role_of(name) == "labels" or column_key(name) in _USUAL_CHOICES:
            roles[name] = "labels"
        elif role_of(name) is None and mostly(cells, is_prose) and 2 * len(set(cells)) > len(cells):
            roles[name] = "text"
        elif (
            role_of(name) is None
            and 1 < len(set(cells)) < len(cells)
            and not mostly(cells, parse_split)
        ):
            roles[name] = "labels"
    return _with_roles(grid, roles)


def _is_flat(names: Iterable[str]) -> bool:
    return len({"annotationid", "annotator", "leadtime"}.intersection(map(column_key, names))) > 1


def _with_roles(grid: Grid, roles: dict[str, Role]) -> Grid:
    """The text that a task came with counts as well as the annotators'."""
    role = {
        name: roles.get(name) or (role_of(name) if grid.sampled(name) else None)
        for name in grid.header
    }
    texts = tuple(name for name in grid.header if role[name] == "text")
    labels = tuple(name for name in grid.header if roles.get(name) == "labels")
    return replace(_with_images_together(grid), roles=Columns(text=texts, labels=labels or None))


def _with_images_together(grid: Grid) -> Grid:
    """A task keeps the name that the image's field had when it was added, such as `$undefined$`."""
    if not (images := image_columns(grid)):
        return grid
    first = images[0]
    others = [name for name in grid.header if name in images[1:] or not grid.sampled(name)]

    def moved(row: dict[str, str]) -> dict[str, str]:
        named = (name for name in others if not row[first] and names_images(row[name]))
        return {**row, first: row[other], other: ""} if (other := next(named, "")) else row

    return grid.with_rows((number, moved(row)) for number, row in grid.named_rows())


def _task_row(task: dict[str, Any], roles: dict[str, Role]) -> dict[str, Any]:
    """Predictions, drafts and skipped tasks are nobody's answer."""
    said: dict[str, list[str]] = {}
    for annotation in objects_in(task.get("annotations") or task.get("completions")):
        for result in objects_in(
            () if annotation.get("was_cancelled") else annotation.get("result")
        ):
            name = " ".join(str(result.get("from_name") or "answer").split())
            for role, answer in _answers(result.get("value")):
                if answer:
                    column = name if roles.setdefault(name, role) == role else f"{name} {role}"
                    roles[column] = role
                    said.setdefault(column, []).append(answer)
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    # A control may be called as a field of the data is.
    fields = {f"data {name}" if name in said else name: cell for name, cell in data.items()}
    return {"id": task.get("id"), **fields, **{name: list_cell(one) for name, one in said.items()}}


def _answers(value: Any) -> Iterator[tuple[Role, str]]:
    """The labels and texts of a result, or of a list of regions."""
    for region in objects_in(value if isinstance(value, list) else [value]):
        for key, answers in region.items():
            for answer in answers if isinstance(answers, list) else [answers]:
                if key == "text":
                    yield "text", cell_of(answer)
                elif key == "taxonomy" and isinstance(answer, list):
                    yield "labels", " > ".join(map(cell_of, answer))
                elif key == "choices" or key.endswith("labels"):
                    yield "labels", cell_of(answer)


def _flat_cell(value: Any) -> Any:
    return (
        json.dumps(value)
        if isinstance(value, dict) or (isinstance(value, list) and holds_objects(value))
        else value
    )


def _parsed(cell: str) -> Any:
    try:
        return json.loads(cell) if cell.startswith(("{", "[{")) else None
    except (ValueError, RecursionError):
        return None
