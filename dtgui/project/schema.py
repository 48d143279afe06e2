"""The tables of `project.sqlite`. A change here needs a new version and a migration."""

FORMAT_VERSION = 2
APPLICATION_ID = 0x64746775  # "dtgu": tells our databases from other programs'

# Sort keys. A query must use these very expressions for SQLite to follow their indexes.
_STEM = "rtrim(rtrim(lower(path), 'abcdefghijklmnopqrstuvwxyz'), '.')"
_BEFORE_NUMBER = f"rtrim({_STEM}, '0123456789')"
NAME_ORDER = (  # the file's name, whose last digits count as a number: img2 precedes img10
    f"substr({_BEFORE_NUMBER}, length(rtrim(path, replace(path, '/', ''))) + 1)",
    f"CAST(substr(path, length({_BEFORE_NUMBER}) + 1) AS INTEGER)",
)
_AMOUNT = "ltrim(value, '$€£¥₹ ')"
CELL_ORDER = (  # a cell that starts with a number, as in “$1,299.00” or “12,5 kg”, sorts as one
    f"CASE WHEN ltrim({_AMOUNT}, '+-.') NOT GLOB '[0-9]*' THEN lower(value)"
    " WHEN value GLOB '*[1-9]*,[0-9][0-9][0-9]*' OR value NOT GLOB '*,*'"
    f" THEN CAST(replace({_AMOUNT}, ',', '') AS REAL)"
    f" ELSE CAST(replace(replace({_AMOUNT}, '.', ''), ',', '.') AS REAL) END",
    "lower(value)",
)

TABLES = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;  -- JSON

CREATE TABLE images (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,          -- relative to the project, with forward slashes
    hash TEXT NOT NULL,                 -- of the file's content
    size INTEGER NOT NULL,              -- with `modified`, tells when to hash again
    modified INTEGER NOT NULL,
    missing INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0, -- the row stays, so that no import brings it back
    text TEXT NOT NULL DEFAULT '',
    text_edited INTEGER NOT NULL DEFAULT 0,
    page TEXT NOT NULL DEFAULT '',
    image_cell TEXT NOT NULL DEFAULT '',  -- its name as its table had it, on which exports join
    added_in INTEGER NOT NULL DEFAULT 0,  -- the number of the import that added it, from 1
    family INTEGER NOT NULL DEFAULT 0,  -- the first of the images that must share a side
    draw REAL NOT NULL,                 -- seeded hash in [0, 1); the family's first one counts
    listed_held_out INTEGER,            -- what a split column said
    chosen_held_out INTEGER,            -- what the user said
    held_out INTEGER NOT NULL DEFAULT 1
);
CREATE INDEX images_by_family ON images (family);
CREATE INDEX images_by_import ON images (added_in, removed);
CREATE INDEX images_by_name ON images (removed, {", ".join(NAME_ORDER)});
CREATE INDEX images_by_date ON images (removed, modified);
CREATE INDEX images_missing ON images (removed, held_out DESC, id, missing) WHERE missing;
CREATE INDEX images_without_text ON images (removed, held_out DESC, id, missing, text)
    WHERE text = '';
CREATE INDEX images_by_side ON images (removed, held_out DESC, id, missing);

CREATE TABLE fingerprints (
    image INTEGER PRIMARY KEY,
    fingerprint BLOB NOT NULL
);

CREATE TABLE copies (
    first INTEGER NOT NULL,
    second INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;

-- What each source last said. Importing again applies only the differences, so edits survive.
CREATE TABLE readings (
    image INTEGER NOT NULL,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    labels TEXT NOT NULL,               -- JSON list
    shares_page_text INTEGER NOT NULL,
    PRIMARY KEY (image, source)
) WITHOUT ROWID;

CREATE TABLE lone_texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    text TEXT NOT NULL
);

-- The cells of a table's other columns, such as ids and prices.
CREATE TABLE column_values (
    image INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (image, name)
) WITHOUT ROWID;
CREATE INDEX column_values_by_value ON column_values (name, value COLLATE NOCASE);
CREATE INDEX column_values_in_order ON column_values (name, {", ".join(CELL_ORDER)});

CREATE TABLE label_groups (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    multiple INTEGER NOT NULL,          -- whether an image may have several of its categories
    multiple_chosen INTEGER NOT NULL DEFAULT 0  -- by the user, and not from the imported labels
);

CREATE TABLE categories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    colour TEXT NOT NULL,
    shortcut TEXT NOT NULL DEFAULT '',
    label_group INTEGER NOT NULL
);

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

CREATE TABLE rejections (
    image INTEGER NOT NULL,
    category INTEGER NOT NULL,
    PRIMARY KEY (image, category)       -- in another order, SQLite 3.40 reports false damage
) WITHOUT ROWID;

-- What a person has looked at on the Review page and found to be fine.
CREATE TABLE reviewed (
    image INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('caption', 'label', 'copy')),
    subject TEXT NOT NULL,              -- the text, or the id of the category or the other image
    PRIMARY KEY (image, kind, subject)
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
{TABLES}"""
