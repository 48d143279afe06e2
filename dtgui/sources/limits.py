"""How much the readers take. docs/importing.md lists these."""

MB = 1024**2
GB = 1024**3

TABLE_BYTES = 512 * MB  # COCO's largest instances file has 450 MB
PAGE_BYTES = 128 * MB  # a page saved as one file carries its images
MARKUP_BYTES = 16 * MB  # of a page and its frames, without those images
MARKDOWN_BYTES = 4 * MB  # likewise; it holds several times the elements of as much HTML
TEXT_BYTES = 16 * MB

FOLDER_DEPTH = 100
SEARCHED_FOLDERS = 30_000  # for an image that a table names without its folder
TABLE_ROWS = 3_000_000  # or lines of CSV, or objects in JSON. A record takes about 1 KB
TABLE_COLUMNS = 2_000
SHEET_CELLS = 20_000_000  # a sheet is held as one rectangle, empty cells included
JSON_ITEM_BYTES = 4 * MB
BROKEN_LINES = 1_000  # of JSON Lines; a file with more is something else
XML_BYTES = 256 * MB
XML_ELEMENTS = 200_000  # about one image

PAGE_DEPTH = 2_000  # browsers stop nesting at 512
PAGE_ELEMENTS = 200_000  # a long Wikipedia article has 11,000
PAGE_ATTRIBUTES = 5_000  # of one element
PAGE_FRAMES = 500
PAGE_PARTS = 20_000  # the files in a page that was saved as one
MHTML_LINES = 2_500_000  # 128 MB of images take 1,800,000

PDF_BYTES = 2 * GB
PDF_PAGES = 10_000
PDF_OBJECTS = 1_000_000  # on a page
DOCUMENT_BYTES = 1 * GB  # of an office file or an e-book, unpacked
DOCUMENT_TEXT_BYTES = 16 * MB  # of one of its parts; a thesis has 5 MB
CRAWL_BYTES = 20 * GB
STALL_SECONDS = 60  # that a library may take over one page

ARCHIVE_MEMBERS = 2_000_000
ARCHIVE_DEPTH = 3  # archives inside archives
# An archive may unpack to this many times its size, or to the floor if that is more.
ARCHIVE_RATIO = 100
ARCHIVE_FLOOR_BYTES = 1 * GB
