"""The tables of `project.sqlite`. A change here needs a new version and a migration."""

from functools import reduce

FORMAT_VERSION = 3
APPLICATION_ID = 0x64746775  # "dtgu": tells our databases from other programs'

# The bits of `images.removed`. The row stays, and with it the user's edits.
REMOVED = 1  # by the user, so that no import brings it back
DROPPED = 2  # no source names it any more; it comes back when one does
LISTED = f"removed & {DROPPED} = 0"

# Sort keys. A query must use these very expressions for SQLite to follow their indexes.
_STEM = "rtrim(rtrim(lower(path), 'abcdefghijklmnopqrstuvwxyz'), '.')"
_BEFORE_NUMBER = f"rtrim({_STEM}, '0123456789')"
NAME_ORDER = (  # the file's name, whose last digits count as a number: img2 precedes img10
    f"substr({_BEFORE_NUMBER}, length(rtrim(path, replace(path, '/', ''))) + 1)",
    f"CAST(substr(path, length({_BEFORE_NUMBER}) + 1) AS INTEGER)",
)
_AMOUNT = "ltrim(value, '$€£¥₹ ')"
_GAPS = " \u00a0\u202f’"  # between thousands, as in “1 299,50”
_CLOSED_UP = reduce(lambda text, gap: f"replace({text}, '{gap}', '')", _GAPS, _AMOUNT)
CELL_ORDER = (  # a cell that starts with a number, as in “$1,299.00” or “12,5 kg”, sorts as one
    f"CASE WHEN ltrim({_AMOUNT}, '+-.') NOT GLOB '[0-9]*' THEN lower(value)"
    f" WHEN ltrim({_AMOUNT}, '+-0123456789') || '.' GLOB '[{_GAPS}][0-9][0-9][0-9][^0-9]*'"
    f" THEN CAST(replace({_CLOSED_UP}, ',', '.') AS REAL)"
    " WHEN value GLOB '*[1-9]*,[0-9][0-9][0-9]*' OR value NOT GLOB '*,*'"
    f" THEN CAST(replace({_AMOUNT}, ',', '') AS REAL)"
    f" ELSE CAST(replace(replace({_AMOUNT}, '.', ''), ',', '.') AS REAL) END",
    "lower(value)",
)

FACTS = ("taken", "place", "rating", "camera", "width", "height")
SHADOWING = f"NOT fact AND lower(name) IN {FACTS}"  # a cell of the user's, named as a fact is

TABLES = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- JSON

-- One row. Sidecars name the project that wrote a keyword by its `id`.
CREATE TABLE project (
    id TEXT PRIMARY KEY,
    former_id TEXT                      -- what they named it by, if it was made before format 3
);

CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,                 -- relative to the project, with forward slashes
    hash TEXT NOT NULL,                 -- names the picture: see content/files.py
    imported_hash TEXT NOT NULL DEFAULT '',  -- at the last import, if it has changed since
    checksum TEXT NOT NULL DEFAULT '',  -- of the file's bytes
    size INTEGER NOT NULL,              -- with `modified`, tells when to look at the file again
    modified INTEGER NOT NULL,
    missing INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0, -- the bits REMOVED and DROPPED
    text TEXT NOT NULL DEFAULT '',
    text_edited INTEGER NOT NULL DEFAULT 0,
    page TEXT NOT NULL DEFAULT '',
    image_cell TEXT NOT NULL DEFAULT '',  -- its name as its table had it, on which exports join
    added_in INTEGER NOT NULL DEFAULT 0,  -- the number of the import that added it, from 1
    family INTEGER NOT NULL DEFAULT 0,  -- the leader of the images that must share a side
    draw REAL NOT NULL,                 -- seeded hash in [0, 1); the leader's counts
    listed_held_out INTEGER,            -- what a split column said
    chosen_held_out INTEGER,            -- what the user said
    held_out INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX images_by_path ON images (path);
CREATE INDEX images_by_hash ON images (hash);
CREATE INDEX images_by_checksum ON images (checksum);
CREATE INDEX images_by_family ON images (family);
CREATE INDEX images_by_import ON images (added_in, removed);
CREATE INDEX images_by_name ON images (removed, {", ".join(NAME_ORDER)});
CREATE INDEX images_by_date ON images (removed, modified);
CREATE INDEX images_missing ON images (removed, held_out DESC, id, missing) WHERE missing;
CREATE INDEX images_without_text ON images (removed, held_out DESC, id, missing, text)
    WHERE text = '';
CREATE INDEX images_by_side ON images (removed, held_out DESC, id, missing);

-- Every picture that the project has seen. Undo leaves this table and the next alone.
CREATE TABLE fingerprints (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    fingerprint BLOB NOT NULL
);

CREATE TABLE copies (
    first INTEGER NOT NULL,             -- ids of fingerprints
    second INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;

-- What each source last said. With the user's edits, it gives an image's text, labels and cells.
CREATE TABLE source_records (
    image INTEGER NOT NULL,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    labels TEXT NOT NULL,               -- JSON list of ids in source_labels
    cells TEXT NOT NULL,                -- JSON object of a table's other columns
    image_cell TEXT NOT NULL,
    page TEXT NOT NULL,
    shares_page_text INTEGER NOT NULL,
    held_out INTEGER,
    place TEXT NOT NULL DEFAULT '',     -- JSON: where a document or a saved page shows the image
    shared_words TEXT NOT NULL DEFAULT '',  -- a caption that other images of the source have too
    PRIMARY KEY (image, source)
) WITHOUT ROWID;

-- What the sources mean by a name, through renames and merges. NULL once the user has deleted it.
CREATE TABLE source_groups (key TEXT PRIMARY KEY, label_group INTEGER) WITHOUT ROWID;
CREATE TABLE source_labels (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    label_group INTEGER NOT NULL,
    key TEXT NOT NULL,
    category INTEGER,
    UNIQUE (label_group, key)
);

CREATE TABLE lone_texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    text TEXT NOT NULL
);

-- What each image's file and sidecar said at the last import. All three are JSON.
CREATE TABLE photos (
    image INTEGER PRIMARY KEY,
    facts TEXT NOT NULL,
    noted TEXT NOT NULL,                -- the facts in a photo service's notes, which fill gaps
    keywords TEXT NOT NULL
);

-- The cells of a table's other columns, such as ids and prices, and the photos' facts.
CREATE TABLE column_values (
    image INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    fact INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (image, name)
) WITHOUT ROWID;
CREATE INDEX column_values_shadowing ON column_values (lower(name)) WHERE {SHADOWING};
CREATE INDEX column_values_by_value ON column_values (name, value COLLATE NOCASE);
CREATE INDEX column_values_in_order ON column_values (name, {", ".join(CELL_ORDER)});

-- The words of each image's text, file name and cells, by its id. See word_index.py.
CREATE VIRTUAL TABLE image_words USING fts5 (
    words, columnsize = 0, tokenize = "porter unicode61 categories 'L* N* M* Co'"
);

CREATE TABLE label_groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    multiple INTEGER NOT NULL,          -- whether an image may have several of its categories
    multiple_chosen INTEGER NOT NULL DEFAULT 0,  -- by the user, and not from the imported labels
    accepted_at REAL                    -- the least confidence of its last Accept
);

CREATE TABLE categories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    colour TEXT NOT NULL,
    shortcut TEXT NOT NULL DEFAULT '',
    label_group INTEGER NOT NULL,
    imported INTEGER NOT NULL DEFAULT 0 -- made by an import, and not edited since
);
CREATE INDEX categories_by_group ON categories (label_group);
CREATE INDEX categories_with_key ON categories (label_group, shortcut) WHERE shortcut != '';

-- Former names stay in these two, so that an import follows a rename or a merge.
CREATE TABLE label_group_names (key TEXT PRIMARY KEY, label_group INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE category_names (
    label_group INTEGER NOT NULL,
    key TEXT NOT NULL,
    category INTEGER NOT NULL,
    PRIMARY KEY (label_group, key)
) WITHOUT ROWID;

CREATE TABLE labels (
    image INTEGER NOT NULL,
    category INTEGER NOT NULL,
    -- A person has confirmed a suggested label, and nobody a predicted one.
    origin TEXT NOT NULL CHECK (origin IN ('imported', 'user', 'suggested', 'predicted')),
    confidence REAL,                    -- of a prediction
    PRIMARY KEY (image, category)
) WITHOUT ROWID;
CREATE INDEX labels_by_category ON labels (category, origin);
CREATE INDEX predictions ON labels (confidence, image, origin) WHERE origin = 'predicted';

-- The user's edits that hold against the sources: a label that they took off, and a single-choice
-- group in which they gave their own.
CREATE TABLE removed_labels (
    image INTEGER NOT NULL,
    category INTEGER NOT NULL,
    PRIMARY KEY (image, category)
) WITHOUT ROWID;
CREATE TABLE chosen_groups (
    image INTEGER NOT NULL,
    label_group INTEGER NOT NULL,
    PRIMARY KEY (image, label_group)
) WITHOUT ROWID;

CREATE TABLE rejections (
    image INTEGER NOT NULL,
    category INTEGER NOT NULL,
    PRIMARY KEY (image, category)       -- in another order, SQLite 3.40 reports false damage
) WITHOUT ROWID;

-- Proposals that were drawn at random and judged. One was right if the image has that label.
CREATE TABLE checks (
    image INTEGER NOT NULL,
    category INTEGER NOT NULL,
    PRIMARY KEY (image, category)
) WITHOUT ROWID;
-- What each sample of checks was drawn from.
CREATE TABLE checked_scopes (
    id INTEGER PRIMARY KEY,
    label_group INTEGER NOT NULL,
    chance REAL NOT NULL,               -- that each label had to be drawn
    categories TEXT,                    -- JSON list of ids, or NULL if an image had one label
    images BLOB NOT NULL                -- a bit for each id, compressed with zlib
);

-- What a person has looked at on the Review page and found to be fine.
CREATE TABLE reviewed (
    image INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('caption', 'label', 'copy')),
    subject TEXT NOT NULL,              -- the text, or the id of the category or the other image
    PRIMARY KEY (image, kind, subject)
) WITHOUT ROWID;

-- What a row of an edited export said when it was last imported, so that it is applied once.
CREATE TABLE merged_rows (
    image INTEGER NOT NULL,
    source TEXT NOT NULL,
    stamp INTEGER NOT NULL,             -- a checksum of the row's stamp
    said BLOB NOT NULL,                 -- digests of its cells
    merge INTEGER NOT NULL,             -- counts the imports of such tables
    PRIMARY KEY (image, source)
) WITHOUT ROWID;

CREATE TABLE skipped (
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (source, name)
) WITHOUT ROWID;

CREATE TABLE encoders (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,            -- names its file under metrics/, and its cached features
    features TEXT NOT NULL,
    images INTEGER NOT NULL,            -- how many it was fitted on
    saw_held_out INTEGER NOT NULL
);

CREATE TABLE runs (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,            -- names its files under metrics/
    name TEXT NOT NULL UNIQUE,
    details TEXT NOT NULL               -- JSON
);
"""

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
{TABLES}
INSERT INTO project (id) VALUES (lower(hex(randomblob(8))));"""
