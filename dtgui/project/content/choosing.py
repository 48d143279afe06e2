"""The scope that a command or a program means by `where`, `category` and `images`."""

import json
import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from dtgui.errors import DtguiError, warn
from dtgui.long_paths import expand_home
from dtgui.project.content.categories import Category, list_categories
from dtgui.project.content.conditions import TAKEN, Cell, Condition, Folder, Import, Label
from dtgui.project.content.images import ImageRow, column_names, count_folders, image_rows
from dtgui.project.content.label_groups import LabelGroup, list_groups
from dtgui.project.content.scope import Order, Scope, scope_ids
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, storable
from dtgui.sources.record import label_key
from dtgui.wording import counted, quoted

Where = str | Iterable[str] | Mapping[str, object] | None
Names = str | os.PathLike | Iterable[str | os.PathLike] | None

_OPERATOR = re.compile(r"!=|<=|>=|==|[=<>]")
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MISWRITTEN = {"=>": ">=", "=<": "<=", "<>": "!=", "=!": "!="}
_DATE_LENGTHS = (4, 7, 10, 13, 16, 19)  # of ISO 8601, from the year to the second


def choose_scope(
    project: Project, where: Where = None, category: str | None = None, images: Names = None
) -> Scope:
    """`where` holds conditions such as "rating>=4", or maps names to the values they must have."""
    if isinstance(where, Mapping):
        typed = [f"{name}={value}" for name, value in where.items()]
    else:
        typed = [where] if isinstance(where, str) else list(where or ())
    conditions = [parse_condition(project, text) for text in typed]
    if category is not None:
        conditions.append(label_named(list_categories(project), category))
    if isinstance(images, str | os.PathLike):
        images = [images]
    listed = None if images is None else _listed_ids(project, [os.fspath(one) for one in images])
    return Scope(conditions=tuple(conditions), images=listed)


def ids_or_all(project: Project, scope: Scope) -> list[int] | None:
    """The images for a job that would be pointless without any. None stands for all."""
    if scope.is_everything:
        return None
    if ids := scope_ids(project, scope):
        return ids
    raise DtguiError("No image fits that choice, so nothing was done.")


def parse_condition(project: Project, text: str) -> Condition:
    """A name, an operator and a value. The name is a group, a column, “folder” or “import”."""
    groups, columns = _groups_and_columns(project)
    signs = list(_OPERATOR.finditer(text))
    if not signs:
        raise DtguiError(f"“{text}” must be a condition, such as colour=red or rating>=4.")
    for match in signs:  # a name may itself hold one
        name, value = text[: match.start()].strip(), text[match.end() :].strip()
        key, sign = label_key(name), match[0].replace("==", "=")
        if not value and sign in _COMPARISONS:
            continue
        if key in groups:
            return _label(list_categories(project, groups[key].id), groups[key].id, sign, value)
        if key in columns:
            return _cell(project, columns[key], sign, value)
        if key == "folder":
            return _folder(project, sign, value)
        if key == "import":
            return _import(sign, value)
    if not text[signs[0].end() :].strip() and signs[0][0] in _COMPARISONS:
        raise DtguiError(f"“{text}” lacks a value to compare with.")
    raise _unknown(project, text[: signs[0].start()].strip())


def by_what_they_share(
    project: Project, ids: Sequence[int], names: str | Iterable[str]
) -> dict[tuple[Condition, ...], list[int]]:
    """These images, under the conditions that their like meet in these groups and columns.

    One label in common is enough. An image that has no value is like the others that have none.
    """
    groups, columns = _groups_and_columns(project)
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if label_key(name) not in groups | columns:
            raise _unknown(project, name)
    owners = {one.id: one.group for one in list_categories(project)}

    def likeness(row: ImageRow, key: str) -> Condition:
        if key not in groups:
            return Cell(columns[key], "=", row.columns.get(columns[key], ""))
        own = tuple(sorted(one for one in row.categories if owners.get(one) == groups[key].id))
        return Label(groups[key].id, own, negated=not own)

    found: dict[tuple[Condition, ...], list[int]] = {}
    keys = list(map(label_key, names))
    for row in image_rows(project, ids):
        found.setdefault(tuple(likeness(row, key) for key in keys), []).append(row.id)
    return found


def _groups_and_columns(project: Project) -> tuple[dict[str, LabelGroup], dict[str, str]]:
    groups = {label_key(group.name): group for group in list_groups(project)}
    return groups, {label_key(name): name for name in column_names(project)}


def _unknown(project: Project, name: str) -> DtguiError:
    known = [*(group.name for group in list_groups(project)), *column_names(project)]
    others = f"It has {quoted(known)}." if known else "It has none."
    return DtguiError(f"{project.name} has no column or label group “{name}”. {others}")


def _label(known: Sequence[Category], group: int, sign: str, value: str) -> Label:
    if not value:
        return Label(group, negated=sign == "=")
    if sign not in _COMPARISONS:
        return replace(label_named(known, value), negated=sign == "!=")
    # A group may have been a column of years or sizes.
    bound, holds = _number_or_key(value), _COMPARISONS[sign]
    keys = {one.id: _number_or_key(one.name) for one in known}
    found = [one for one, key in keys.items() if type(key) is type(bound) and holds(key, bound)]
    return Label(group, tuple(found) or (0,))  # no category has the id 0


def _number_or_key(text: str) -> float | str:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else label_key(text)


def label_named(known: Sequence[Category], name: str) -> Label:
    """The category with this name. Of keywords, all that have it at any level of their path."""
    levels = f"|{label_key(name)}|"
    found = [one for one in known if levels in f"|{label_key(one.name)}|"]
    if not found:
        some = quoted([one.name for one in known[:12]]) + (" and more" if known[12:] else "")
        raise DtguiError(f"There is no category “{name}”." + f" There are {some}." * bool(known))
    if len({one.group for one in found}) > 1:
        raise DtguiError(f"Several groups have a category “{name}”. Say --where GROUP={name}.")
    whole = not found[1:] and f"|{label_key(found[0].name)}|".endswith(levels)
    branch = () if whole else tuple(name.split("|"))
    return Label(found[0].group, tuple(one.id for one in found), branch=branch)


def _cell(project: Project, column: str, sign: str, value: str) -> Cell:
    """A user's own column may hold values such as “>50”, and one called “taken” more than dates."""
    meant = _MISWRITTEN.get(sign + value[:1])
    if meant or (column == TAKEN and value):
        held = Scope(conditions=(Cell(column, "=", value),))
        if not scope_ids(project, held, Order("side"), most=1):
            if meant:
                raise DtguiError(f"“{sign}{value[0]}” is no comparison. Write “{meant}”.")
            value = _date(value)
    return Cell(column, sign, value)


def _date(typed: str) -> str:
    """As dates are stored, and as exact as it was typed: “2013/8” is “2013-08”."""
    try:
        if not re.fullmatch(r"\d{4}([-/:. T]\d\d?){0,5}", typed, re.IGNORECASE):
            raise ValueError(typed)
        parts = [int(part) for part in re.findall(r"\d+", typed)]
        year, month, day, hour, minute, second = parts + [1] * (6 - len(parts))
        moment = datetime(year, month, day, hour, minute, second)
    except ValueError:
        examples = "such as 2013, 2013-08 or 2013-08-14"
        raise DtguiError(f"“{typed}” is no date. Write the year first, {examples}.") from None
    return moment.isoformat()[: _DATE_LENGTHS[len(parts) - 1]]


def _folder(project: Project, sign: str, typed: str) -> Folder:
    """A path, or else the last parts of one."""
    if sign in _COMPARISONS or not typed:
        raise DtguiError("A folder is chosen by its name, as in folder=2013/June or folder!=old.")
    known = count_folders(project, every=True)
    path = project.stored_path(expand_home(typed).absolute() / "_")[:-1]
    tail = label_key("/" + typed.replace("\\", "/").strip("/") + "/")
    found = (
        [path] if path in known else [one for one in known if label_key(f"/{one}").endswith(tail)]
    )
    if not found:
        raise DtguiError(f"{project.name} has no image in a folder “{typed}”.")
    return Folder(tuple(found), negated=sign == "!=")


def _import(sign: str, typed: str) -> Import:
    if typed.casefold() == "last":
        return Import(sign, None)
    if not re.fullmatch(r"\d{1,9}", typed):
        raise DtguiError("An import is chosen by its number, as in import=2, or as import=last.")
    return Import(sign, int(typed))


# Images that are listed by name.


def listed_names(text: str) -> list[str]:
    """From a name on each line, or from what `dtgui search`, `list` or `predict` printed."""
    try:
        items = json.loads(text)
    except ValueError:
        items = None
    if not isinstance(items, list):
        return [_name_on(line) for line in text.splitlines() if line.strip()]
    names = [item.get("image") if isinstance(item, dict) else item for item in items]
    if not all(isinstance(name, str) for name in names):
        raise DtguiError("Each item of a JSON list must be a name, or have one under “image”.")
    return list(map(str, names))


def _name_on(line: str) -> str:
    """`search` prints a score before the name, and `list` prints labels after it."""
    cells = [cell.strip().strip('"') for cell in line.split("\t")]
    return next((cell for cell in cells if Path(cell).suffix[1:2].isalpha()), cells[0])


def _listed_ids(project: Project, names: list[str]) -> tuple[int, ...]:
    found = named_images(project, names := list(dict.fromkeys(map(storable, names))))
    if unknown := [name for name in names if name not in found]:
        warn(f"The project lacks {counted(len(unknown), 'listed image')}, such as {unknown[0]}.")
    return tuple(dict.fromkeys(image for name in names for image in found.get(name, ())))


def named_images(project: Project, names: list[str]) -> dict[str, list[int]]:
    """A name is a path, or else what the image's table called it, or else its file's name."""
    names = list(map(storable, names))
    paths = {name: project.stored_path(expand_home(name).absolute()) for name in names}
    with project.reading() as connection:
        query = f"SELECT path, id FROM images WHERE path {IN_IDS} AND NOT removed"
        by_path = dict(connection.execute(query, (json.dumps(list(paths.values())),)))
        found = {name: [by_path[path]] for name, path in paths.items() if path in by_path}
        if others := {name.replace("\\", "/"): name for name in paths.keys() - found.keys()}:
            rows = connection.execute("SELECT id, path, image_cell FROM images WHERE NOT removed")
            for image, path, cell in rows:
                parts = path.split("/")
                tails = ("/".join(parts[start:]) for start in range(len(parts)))
                for name in others.keys() & {cell.replace("\\", "/"), *tails}:
                    found.setdefault(others[name], []).append(image)
    return found
