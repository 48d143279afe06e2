"""Which reader takes which files."""

from dtgui.sources.annotations import CLASS_FILE_REASON, CLASS_SUFFIXES, read_xml
from dtgui.sources.archives import read_tar, read_zip
from dtgui.sources.data_files.json_files import read_json, read_json_lines
from dtgui.sources.data_files.table_files import read_delimited, read_parquet, read_workbook
from dtgui.sources.documents.readers import document_reader
from dtgui.sources.finding import suffix_of
from dtgui.sources.pages.markdown import read_markdown
from dtgui.sources.pages.saved import read_html, read_mhtml, read_webarchive
from dtgui.sources.photos.sidecars import read_xmp_file
from dtgui.sources.plain_text import read_class_file, read_plain_text
from dtgui.sources.reading import Reader
from dtgui.sources.social import read_packed_json

READERS: dict[str, Reader] = {}
SIDECAR_SUFFIXES: list[str] = []


def register_format(suffixes: str, reader: Reader, sidecar: bool = False) -> None:
    """Have `reader` read the files with these suffixes, such as `".tar .tar.gz"`.

    A `sidecar` describes the image that has its name, so naming the image alone brings it along.
    """
    for suffix in suffixes.lower().split():
        READERS[suffix] = reader
        if sidecar:
            SIDECAR_SUFFIXES.append(suffix)


register_format(".txt .text .caption .token", read_plain_text, sidecar=True)
register_format(".cls", read_class_file, sidecar=True)
register_format(".xmp", read_xmp_file, sidecar=True)
register_format(".csv .tsv .tab", read_delimited)
register_format(".xlsx .xlsm", read_workbook)
register_format(".json", read_json, sidecar=True)
register_format(".jsonl .ndjson", read_json_lines)
register_format(".json.xz", read_packed_json)
register_format(".xml", read_xml)
register_format(".parquet", read_parquet)
register_format(".html .htm .xhtml .shtml", read_html, sidecar=True)
register_format(".mhtml .mht", read_mhtml)
register_format(".webarchive", read_webarchive)
register_format(".md .markdown .mdx", read_markdown, sidecar=True)
register_format(".pdf", document_reader("readers:read_pdf"))
register_format(".docx .docm", document_reader("packages:read_docx"))
register_format(".odt", document_reader("packages:read_odt"))
register_format(".pptx", document_reader("packages:read_pptx"))
register_format(".epub", document_reader("packages:read_epub"))
register_format(".warc .warc.gz .wacz", document_reader("crawls:read_crawl"))
register_format(".zip", read_zip)
register_format(".tar .tgz .tar.gz .tar.bz2 .tar.xz", read_tar)

# Files that people expect to work.
_ADVICE = {
    ".xls .xlsb .ods .numbers": "save the table as .xlsx or .csv",
    ".7z .rar": "unpack it first, or pack it as .zip",
    ".doc .rtf .pages .ppt .odp .key": "save it as .docx, .pptx or PDF",
    ".psd .svg": "export it as JPEG or PNG",
}


def reader_for(name: str) -> Reader | None:
    endings = name.lower().split(".")[1:]
    return READERS.get("." + ".".join(endings[-2:])) or READERS.get("." + "".join(endings[-1:]))


def why_unread(name: str) -> str:
    """The reason to give for a file that has no reader."""
    if suffix_of(name) in CLASS_SUFFIXES:
        return CLASS_FILE_REASON
    for suffixes, advice in _ADVICE.items():
        if suffix_of(name) in suffixes.split():
            return f"dtgui does not read this format; {advice}"
    return "not a kind of file that dtgui reads"
