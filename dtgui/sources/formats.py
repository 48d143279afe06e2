"""Which reader takes which files."""

from dtgui.sources.plain_text import read_plain_text
from dtgui.sources.reading import Reader
from dtgui.sources.tables.delimited import read_delimited
from dtgui.sources.tables.json_rows import read_json_lines

_FORMATS: dict[str, Reader] = {
    ".txt .caption": read_plain_text,
    ".csv .tsv .tab": read_delimited,
    ".jsonl .ndjson": read_json_lines,
}
READERS = {suffix: reader for suffixes, reader in _FORMATS.items() for suffix in suffixes.split()}
