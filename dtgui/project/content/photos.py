"""What photos say of themselves: their facts, and the keywords that their owner gave them."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from dtgui.project.content.label_groups import LabelGroup, keyword_group
from dtgui.project.project import Project
from dtgui.project.schema import FACTS, SHADOWING
from dtgui.project.sql import IN_IDS, id_list, storable
from dtgui.project.written import Written, written_by
from dtgui.sources.photos.claims import Claims
from dtgui.sources.record import KEYWORD_GROUP, LEVELS, Record, clean_label, label_key

NUMERIC_FACTS = ("rating", "width", "height")
_SHADOWED = "photo_"  # before a fact's name, where a table of the user's has such a column
_JSON = json.JSONEncoder(ensure_ascii=False, sort_keys=True)  # `dumps` would make one each time

_STORE = """
INSERT INTO photos VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
SET (facts, noted, keywords) = (excluded.facts, iif(excluded.noted = '{}', noted, excluded.noted),
    excluded.keywords)
WHERE (facts, keywords) != (excluded.facts, excluded.keywords)
    OR excluded.noted NOT IN ('{}', noted)
"""
_KEYWORD_CATEGORIES = f"""
SELECT label.key, category, name FROM source_labels AS label
JOIN source_groups AS said USING (label_group) JOIN categories ON categories.id = category
WHERE said.key = '{KEYWORD_GROUP}'
"""


def fact_columns(connection: sqlite3.Connection) -> dict[str, str]:
    """The column that holds each fact. The user's own columns keep their names."""
    query = f"SELECT 1 FROM column_values WHERE {SHADOWING} AND lower(name) = ? LIMIT 1"
    return {
        fact: _SHADOWED + fact if connection.execute(query, (fact,)).fetchone() else fact
        for fact in FACTS
    }


def facts_by_column(project: Project) -> dict[str, str]:
    with project.reading() as connection:
        return {column: fact for fact, column in fact_columns(connection).items()}


def without_own_words(project: Project, said: dict[int, list[Record]]) -> None:
    """Take from an import's records what only repeats the project's own work.

    A photo manager may copy our keywords into a photo, where nothing marks them as ours. A sidecar
    may hold the caption that we wrote for another picture of that name. And an exported table lists
    the facts, which must not pass for columns of the user's.
    """
    with written_by(project) as written:
        for image, records in said.items():
            if any(one.photo and (one.photo.keywords or one.photo.typed) for one in records):
                claims = written.claims(image)
                records[:] = [_without_stray_caption(one, written, claims) for one in records]
                records[:] = [_without_keywords(one, claims) for one in records]
            if any(one.exported for one in records):
                records[:] = [_without_facts(one, _facts(records)) for one in records]


def store_photos(connection: sqlite3.Connection, said: Mapping[int, list[Record]]) -> set[int]:
    """Returns the images of which something new is known."""
    changed = set()
    for image, records in said.items():
        if facts := _facts(records):  # else the file was not read
            noted = {name: value for one in records for name, value in one.facts.items() if value}
            names = (name for one in records if one.photo for name in one.photo.keywords)
            values = (facts, noted, sorted(set(names)))
            texts = (storable(_JSON.encode(one)) for one in values)
            if connection.execute(_STORE, (image, *texts)).rowcount:
                changed.add(image)
    return changed


class ImportedKeywords:
    """What has become, in the project, of the keywords that were read from each photo."""

    def __init__(self, project: Project) -> None:
        self._project = project
        with project.reading() as connection:
            rows = connection.execute(_KEYWORD_CATEGORIES)
            self._categories = {key: (category, name) for key, category, name in rows}

    def of(self, ids: Sequence[int]) -> Iterator[tuple[int, dict[str, str]]]:
        """Each keyword with its name now, or with none if the user took it off that image."""
        query = (
            "SELECT image, keywords, (SELECT json_group_array(category) FROM removed_labels"
            f" WHERE image = photos.image) FROM photos WHERE image {IN_IDS} AND keywords != '[]'"
        )
        with self._project.reading() as connection:
            rows = connection.execute(query, (id_list(ids),)).fetchall()
        for image, names, removed in rows:
            taken_off = json.loads(removed)
            yield image, {one: self._now(one, taken_off) for one in json.loads(names)}

    def _now(self, keyword: str, removed: list[int]) -> str:
        category, name = self._categories.get(label_key(keyword), (None, keyword))
        return (
            ""
            if category in removed
            else keyword
            if label_key(name) == label_key(keyword)
            else name
        )


def are_keywords_in_text(project: Project, group: LabelGroup | None) -> bool:
    """Whether this is the group of keywords, and training images have them in their text."""
    if group is None or group != keyword_group(project):
        return False
    first_level = f"substr(name, 1, instr(name || '{LEVELS}', '{LEVELS}') - 1)"
    query = (
        "SELECT 1 FROM categories CROSS JOIN labels ON category = categories.id"
        " CROSS JOIN images ON images.id = image WHERE label_group = ? AND origin = 'imported'"
        f" AND NOT held_out AND instr(casefold(text), casefold({first_level})) LIMIT 1"
    )
    with project.reading() as connection:
        return connection.execute(query, (group.id,)).fetchone() is not None


def with_typed_text(project: Project, ids: Sequence[int]) -> set[int]:
    query = f"SELECT id FROM images WHERE id {IN_IDS} AND text_edited"
    with project.reading() as connection:
        return {image for (image,) in connection.execute(query, (id_list(ids),))}


def _facts(records: list[Record]) -> dict[str, str]:
    """Where two sidecars differ, the first counts."""
    photos = [one.photo for one in reversed(records) if one.photo]
    return {name: value for photo in photos for name, value in photo.facts.items()}


def _without_facts(record: Record, facts: dict[str, str]) -> Record:
    if not record.exported:
        return record
    cells = record.columns.items()
    own = {name: cell for name, cell in cells if facts.get(name.removeprefix(_SHADOWED)) != cell}
    return replace(record, columns=own)


def _without_stray_caption(record: Record, written: Written, ours: Claims) -> Record:
    photo = record.photo
    if not (photo and photo.typed and record.text == photo.text):
        return record
    author, claim, caption = photo.typed
    if author != written.author.id or claim in map(str, ours.listed):
        return record
    text = "\n".join(line for line in photo.text.split("\n") if line != clean_label(caption))
    return replace(record, text=text, photo=photo._replace(text=text))


def _without_keywords(record: Record, ours: Claims) -> Record:
    photo = record.photo
    if not photo or not (gone := {name for name in photo.keywords if ours.cover("", name)}):
        return record
    kept = tuple(name for name in photo.keywords if name not in gone)
    lost, left = ({level for name in one for level in name.split(LEVELS)} for one in (gone, kept))
    words = ", ".join(word for word in photo.words if word not in lost - left)
    text, line = record.text, ", ".join(photo.words)
    if text == photo.text:
        text = f"{text.removesuffix(line)}{words}".strip()
    labels = tuple(name for name in record.groups.get(KEYWORD_GROUP, ()) if name not in gone)
    groups = record.groups if record.exported else {**record.groups, KEYWORD_GROUP: labels}
    return replace(record, text=text, groups=groups, photo=photo._replace(keywords=kept))
