"""The folder in which a browser saves a page's images, scripts and frames."""

import re
from pathlib import Path

from dtgui.sources.reading import Reading

# Browsers name it in the language of their menus.
_ASSETS = re.compile(
    r"(?i)(.+)[_.-](files?|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|filer|pliki"
    r"|soubory|elemei|tiedostot|dosyalar|文件|檔案)"
)
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")


class PageAssets:
    """Knows the files that belong to a saved page. The page decides which of them count."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._known: dict[Path, bool] = {}

    def holds(self, path: Path) -> bool:
        folder = path.parent
        if folder not in self._known:
            self._known[folder] = any(map(self._belongs_to_page, (folder, *folder.parents)))
        return self._known[folder]

    def _belongs_to_page(self, folder: Path) -> bool:
        if not (match := _ASSETS.fullmatch(folder.name)):
            return False
        listing = self._reading.finder.listing(folder.parent)
        return any(listing.file(match[1] + end) in self._reading.files for end in _PAGE_SUFFIXES)


def is_assets_name(name: str) -> bool:
    return _ASSETS.fullmatch(name) is not None
