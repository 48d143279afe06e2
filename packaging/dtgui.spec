"""What PyInstaller puts into the bundle. scripts/make_bundle.py runs it."""

import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

root = Path(SPECPATH).parent
icon = str(Path(workpath).parent / "dtgui.png")

# dtgui loads much by name, where PyInstaller cannot follow it, so every module is listed.
modules = [
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    for path in (root / "dtgui").rglob("*.py")
]
analysis = Analysis(
    [str(root / "dtgui/__main__.py")],
    pathex=[str(root)],
    hiddenimports=[*modules, *collect_submodules("chardet"), *collect_submodules("selectolax")],
    binaries=collect_dynamic_libs("pypdfium2_raw"),  # PDFium, which is loaded by its path
    datas=[
        (root / "dtgui/__init__.pyi", "dtgui"),  # lazy_loader reads the public names from it
        (root / "resources", "dtgui/_bundled/resources"),
        (root / "sample_project", "dtgui/_bundled/sample_project"),
        *collect_data_files("chardet"),
        *collect_data_files("odfdo"),
        *collect_data_files("py3langid"),
        *collect_data_files("pypdfium2", includes=["version.json"]),
        *collect_data_files("pypdfium2_raw", includes=["version.json"]),
        *collect_data_files("sentencepiece"),
        # dtgui and its libraries ask for versions, and the libraries' licences come along.
        *copy_metadata("dtgui", recursive=True),
    ],
    # Libraries that others would use if they happened to be installed.
    excludes="IPython dask distributed hypothesis matplotlib mypy pandas pytest tkinter torch".split(),
)
code = PYZ(analysis.pure)


def program(name, console):
    picture = None if sys.platform == "linux" else icon
    return EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=picture)


programs = [program("dtgui", console=True)]
if sys.platform != "linux":
    programs.insert(0, program("dtgui-window", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="dtgui")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="dtgui.app",
        icon=icon,
        version=version("dtgui"),
        info_plist={"CFBundleExecutable": "dtgui-window", "LSBackgroundOnly": False},
    )
