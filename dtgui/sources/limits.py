"""How much the readers take. docs/importing.md lists these."""

MB = 1024**2
GB = 1024**3

TABLE_BYTES = 512 * MB  # COCO's largest instances file has 450 MB
PAGE_BYTES = 64 * MB
TEXT_BYTES = 16 * MB

FOLDER_DEPTH = 100
SEARCHED_FOLDERS = 30_000  # for an image that a table names without its folder
TABLE_COLUMNS = 2_000
