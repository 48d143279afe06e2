"""Ways to see what a project holds, and to fill one."""

import hashlib
from contextlib import contextmanager

import pytest
from PIL import Image, ImageEnhance

from dtgui import import_sources
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import image_rows
from dtgui.project.content.scope import Scope, scope_ids
from dtgui.project.runs.registry import active_run
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import rank
from tests.made_up import CATEGORIES, picture, write_table


def rows(project, show="all"):
    """The images by the stem of their file's name."""
    found = image_rows(project, sorted(scope_ids(project, Scope(show))))
    return {row.name.rpartition(".")[0]: row for row in found}


def ids(project, *names):
    found = rows(project)
    return [found[name].id for name in names]


def category(project, name):
    return next(one.id for one in list_categories(project) if one.name == name)


def labels(project):
    names = {one.id: one.name for one in list_categories(project)}
    return {name: {names[one] for one in row.categories} for name, row in rows(project).items()}


def sides(project):
    return {name: row.held_out for name, row in rows(project).items()}


def tables(project, but=()):
    """Every row of the database, but for the project's id and SQLite's own counters and lists."""
    with project.reading() as connection:
        names = connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            " AND name NOT GLOB 'image_words_[di]*'"
        ).fetchall()
        return {
            name: connection.execute(f"SELECT * FROM {name}").fetchall()
            for (name,) in names
            if name not in (*but, "project")
        }


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in found}


def collection(project):
    return project.folder.parent / "collection"


def image_file(project, name):
    return collection(project) / "images" / f"{name}.png"


def active_space(project):
    return IndexCache(project).of(active_run(project))


def active_vectors(project):
    index = active_space(project)
    return index.vectors(index.rows_of(index.ids))


def draw(path, number, kind=None):
    """Write a picture that the made-up collection does not have."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(kind or CATEGORIES[number % len(CATEGORIES)], number, seed=1)[0].save(path)
    return path


def retouch(path):
    """The same picture, with other pixels."""
    with Image.open(path) as image:
        darker = ImageEnhance.Brightness(image).enhance(0.7)
    darker.save(path)
    return path


def nearest(index, examples, count, **options):
    return rank(index, Query(like=tuple(examples), by_distance=True, **options), count).hits(count)


def import_rows(project, *entries, table="more.csv"):
    """Import a table of image, text, labels and split, and draw the images that do not exist."""
    folder = collection(project)
    header = ("image", "text", "labels", "split")
    listed = [dict(zip(header, (*entry, "", "", ""), strict=False)) for entry in entries]
    for row in listed:
        if not (folder / row["image"]).exists():
            draw(folder / row["image"], int.from_bytes(row["image"].encode()[-12:-4]))
    return import_sources(project, [write_table(folder / table, listed)])


@contextmanager
def disk_full_after(size):
    """The system refuses to write past this many bytes of any file."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
