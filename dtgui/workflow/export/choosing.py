"""Which images a command or a program means: by a column, a category or a list of names."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from dtgui.errors import DtguiError, warn
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import Filter, filtered_ids
from dtgui.project.content.label_groups import list_groups
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, storable
from dtgui.sources.record import label_key
from dtgui.wording import counted, quoted
from dtgui.workflow.export.listing import UserColumns


def choose_images(
    project: Project,
    where: Sequence[tuple[str, str]] = (),
    category: str | None = None,
    names: Iterable[str | os.PathLike] | None = None,
) -> list[int] | None:
    """The ids of the images that meet every condition, in the order of `names`.

    Without a condition it is None, which stands for all images.
    """
    filters = [_filter_for(project, column, str(value)) for column, value in where]
    if category is not None:
        filters.append(Filter(category=_category(project, category)))
    if names is None and not filters:
        return None
    if isinstance(names, str | os.PathLike):
        names = [names]
    ids = None if names is None else _named_images(project, [os.fspath(one) for one in names])
    for chosen in filters:
        found = set(filtered_ids(project, chosen))
        ids = sorted(found) if ids is None else [image for image in ids if image in found]
    if not ids:
        raise DtguiError("No image fits that choice, so nothing was done.")
    return ids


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


def _filter_for(project: Project, column: str, value: str) -> Filter:
    """A label group counts as a column, as it may have been one."""
    groups, columns = list_groups(project), UserColumns(project).names
    for group in groups:
        if label_key(group.name) == label_key(column):
            if not value.strip():
                return Filter("unlabelled", group=group.id)
            return Filter(category=_category(project, value, group.id))
    for name in columns:
        if label_key(name) == label_key(column):
            return Filter(where=((name, value),))
    known = [*(group.name for group in groups), *columns]
    others = f"It has {quoted(known)}." if known else "It has none."
    raise DtguiError(f"{project.name} has no column or label group “{column}”. {others}")


def _category(project: Project, name: str, group: int | None = None) -> int:
    known = list_categories(project, group)
    found = [one for one in known if label_key(one.name) == label_key(name)]
    if not found:
        some = quoted([one.name for one in known[:12]]) + (" and more" if known[12:] else "")
        raise DtguiError(f"There is no category “{name}”." + f" There are {some}." * bool(known))
    if found[1:]:
        raise DtguiError(f"Several groups have a category “{name}”. Say --where GROUP={name}.")
    return found[0].id


def _named_images(project: Project, names: list[str]) -> list[int]:
    """A name is a path, or else what the image's table called it, or else its file's name."""
    names = list(map(storable, names))
    paths = {name: project.stored_path(Path(name).expanduser().absolute()) for name in names}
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
    if unknown := [name for name in paths if name not in found]:
        warn(f"The project lacks {counted(len(unknown), 'listed image')}, such as {unknown[0]}.")
    return list(dict.fromkeys(image for name in paths for image in found.get(name, ())))
