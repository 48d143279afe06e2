"""How much the readers take. docs/importing.md lists these."""

MB = 1024**2
GB = 1024**3

TABLE_BYTES = 512 * MB  # COCO's largest instances file has 450 MB
PAGE_BYTES = 128 * MB  # a page saved as one file carries its images
TEXT_BYTES = 16 * MB

FOLDER_DEPTH = 100
SEARCHED_FOLDERS = 30_000  # for an image that a table names without its folder
TABLE_COLUMNS = 2_000
SHEET_CELLS = 20_000_000  # a sheet is held as one rectangle, empty cells included

PAGE_DEPTH = 2_000  # browsers stop nesting at 512
PAGE_ELEMENTS = 500_000
PAGE_ATTRIBUTES = 5_000  # of one element

ARCHIVE_MEMBERS = 2_000_000
ARCHIVE_DEPTH = 3  # archives inside archives
# An archive may unpack to this many times its size, or to the floor if that is more.
ARCHIVE_RATIO = 100
ARCHIVE_FLOOR_BYTES = 1 * GB
