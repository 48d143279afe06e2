"""Builds a folder that runs dtgui without Python, for the system that this runs on.

    pip install ".[bundle]"
    python scripts/make_bundle.py [FOLDER]

The bundle is FOLDER/dtgui, by default dist/dtgui.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import PyInstaller.__main__
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

ROOT = Path(__file__).resolve().parents[1]
ICON = ROOT / "resources/icons/dtgui.svg"


def draw_icon(target):
    """PyInstaller turns this PNG into the icon format of Windows or macOS."""
    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ICON)).render(painter)
    image.save(str(target))


def main(folder):
    with tempfile.TemporaryDirectory() as work:
        draw_icon(Path(work, "dtgui.png"))
        options = ["--noconfirm", "--log-level=WARN", f"--distpath={folder}", f"--workpath={work}"]
        PyInstaller.__main__.run([*options, str(ROOT / "packaging/dtgui.spec")])
    if sys.platform == "linux":
        for file in (ICON, ROOT / "packaging/dtgui.desktop", ROOT / "packaging/add-to-menu"):
            shutil.copy(file, folder / "dtgui")
    print(f"The bundle is {folder / 'dtgui'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist")
