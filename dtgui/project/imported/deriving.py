"""Working out images' text, labels and cells: their source records, then the user's edits."""

import json
import sqlite3
from collections.abc import Collection

from dtgui.progress import Progress, in_batches, silent
from dtgui.project.imported.source_records import EDITED_CELLS, FOLDERS, KEEPS_IMAGE
from dtgui.project.schema import DROPPED
from dtgui.project.sql import id_list, temporary_table

_DUE = "IN (SELECT value FROM json_each(:ids))"

# A dropped image keeps its text, so that a held-out caption is still known for one.
_IMAGES = (
    f"""
UPDATE images SET removed = iif(removed & {DROPPED}, removed - {DROPPED}, removed + {DROPPED})
WHERE id {_DUE} AND (removed & {DROPPED} > 0)
    = EXISTS (SELECT 1 FROM source_records WHERE image = id AND {KEEPS_IMAGE})
""",
    f"""
DELETE FROM source_records WHERE image {_DUE} AND source = '{FOLDERS}'
    AND (SELECT removed & {DROPPED} FROM images WHERE id = image)
""",
    f"""
UPDATE images SET (text, page, image_cell, listed_held_out)
    = (iif(text_edited, images.text, said.text), said.page, said.image_cell, said.held_out)
FROM (
    SELECT image, iif(count(*) = 1, max(text), joined_texts(json_group_array(text))) AS text,
        max(page) AS page, max(image_cell) AS image_cell, max(held_out) AS held_out
    FROM source_records WHERE image {_DUE} AND {KEEPS_IMAGE} GROUP BY image
) AS said
WHERE id = said.image
""",
)

_LABELS = (
    f"""
INSERT OR IGNORE INTO wanted
SELECT record.image, category, label_group
FROM source_records AS record CROSS JOIN json_each(record.labels) AS said
CROSS JOIN source_labels AS label ON label.id = said.value
WHERE record.image {_DUE} AND category IS NOT NULL
AND NOT EXISTS (SELECT 1 FROM removed_labels AS removed
    WHERE removed.image = record.image AND removed.category = label.category)
AND NOT EXISTS (SELECT 1 FROM chosen_groups AS chosen
    WHERE chosen.image = record.image AND chosen.label_group = label.label_group)
""",
    f"""
DELETE FROM labels WHERE image {_DUE} AND origin IN ('imported', 'predicted')
AND NOT EXISTS (SELECT 1 FROM wanted WHERE image = labels.image AND category = labels.category)
AND (origin = 'imported' OR EXISTS (
    SELECT 1 FROM wanted JOIN label_groups ON label_groups.id = label_group
    WHERE image = labels.image AND NOT multiple
    AND label_group = (SELECT label_group FROM categories WHERE id = labels.category)
))
""",
    """
INSERT INTO labels (image, category, origin) SELECT image, category, 'imported' FROM wanted WHERE 1
ON CONFLICT DO UPDATE SET origin = 'imported', confidence = NULL WHERE origin = 'predicted'
""",
)

# Where sources differ, the user counts, and then the first by its path.
_CELLS = (
    f"""
INSERT OR IGNORE INTO wanted
SELECT image, key, value FROM source_records CROSS JOIN json_each(cells)
WHERE image {_DUE} AND NOT (SELECT removed & {DROPPED} FROM images WHERE images.id = image)
ORDER BY source != '{EDITED_CELLS}', source
""",
    f"""
DELETE FROM column_values WHERE image {_DUE} AND NOT EXISTS (SELECT 1 FROM wanted
    WHERE image = column_values.image AND name = column_values.name AND value != '')
""",
    """
INSERT INTO column_values SELECT * FROM wanted WHERE value != ''
ON CONFLICT DO UPDATE SET value = excluded.value
""",
)


def derive(
    connection: sqlite3.Connection, ids: Collection[int], progress: Progress = silent
) -> None:
    """Bring these images in line with their records. Their sides are settled separately."""
    connection.create_function("joined_texts", 1, _joined_texts, deterministic=True)
    for batch in in_batches(sorted(ids), "Saving texts and labels", progress):
        due = {"ids": id_list(batch)}
        for statement in _IMAGES:
            connection.execute(statement, due)
        for columns, statements in (
            (
                "image INTEGER, category INTEGER, label_group, PRIMARY KEY (image, category)",
                _LABELS,
            ),
            ("image INTEGER, name TEXT, value TEXT, PRIMARY KEY (image, name)", _CELLS),
        ):
            with temporary_table(connection, "wanted", columns):
                for statement in statements:
                    connection.execute(statement, due)


def _joined_texts(texts: str) -> str:
    """All the texts of a JSON list, less those that another repeats word for word."""
    distinct = {f" {' '.join(text.split())} ": text for text in json.loads(texts) if text}
    return "\n".join(
        text
        for words, text in distinct.items()
        if not any(words in other and words != other for other in distinct)
    )
