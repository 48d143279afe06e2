"""Which reader takes which files."""

from dtgui.sources.archives.tar import read_tar
from dtgui.sources.archives.zip import read_zip
from dtgui.sources.pages.html import read_html
from dtgui.sources.pages.markdown import read_markdown
from dtgui.sources.pages.mhtml import read_mhtml
from dtgui.sources.photos.xmp import read_xmp_file
from dtgui.sources.reading import Reader
from dtgui.sources.tables.delimited import read_delimited
from dtgui.sources.tables.json_files import read_json, read_json_lines
from dtgui.sources.tables.parquet import read_parquet
from dtgui.sources.tables.workbook import read_workbook
from dtgui.sources.text.plain import read_class_file, read_plain_text

_FORMATS: dict[str, Reader] = {
    ".txt .text .caption .token": read_plain_text,
    ".cls": read_class_file,
    ".xmp": read_xmp_file,
    ".csv .tsv .tab": read_delimited,
    ".xlsx .xlsm": read_workbook,
    ".json": read_json,
    ".jsonl .ndjson": read_json_lines,
    ".parquet": read_parquet,
    ".html .htm .xhtml .shtml": read_html,
    ".mhtml .mht": read_mhtml,
    ".md .markdown .mdx": read_markdown,
    ".zip": read_zip,
    ".tar .tgz .tar.gz .tar.bz2 .tar.xz": read_tar,
}
READERS = {suffix: reader for suffixes, reader in _FORMATS.items() for suffix in suffixes.split()}

# These describe the image that has their name, so naming the image alone brings them along.
SIDECAR_SUFFIXES = (".txt", ".caption", ".cls", ".xmp", ".json", ".html", ".htm", ".md")

# Files that people expect to work. Other unknown files in a folder are passed over in silence.
_ADVICE = {
    ".xls .xlsb .ods .numbers": "save the table as .xlsx or .csv",
    ".7z .rar": "unpack it first, or pack it as .zip",
    ".webarchive": "save the page as “Web page, complete” or as .mhtml",
    ".cr2 .cr3 .nef .arw .dng .orf .raf .rw2 .psd": "export it as JPEG or PNG",
}
ADVICE = {suffix: advice for suffixes, advice in _ADVICE.items() for suffix in suffixes.split()}


def reader_for(name: str) -> Reader | None:
    endings = name.lower().split(".")[1:]
    return READERS.get("." + ".".join(endings[-2:])) or READERS.get("." + "".join(endings[-1:]))
