"""The wheel holds all that the app needs, and declares all that it imports."""

import ast
import os
import subprocess
import sys
import zipfile
from importlib.metadata import Distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).resolve().parents[1]
OPEN_THE_SAMPLE = """
import sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
import dtgui
from dtgui.__main__ import main
from dtgui.gui.window import MainWindow

assert Path(dtgui.__file__).is_relative_to(sys.argv[1]), dtgui.__file__
assert main(["sample", "project"]) == 0
application = QApplication([])
window = MainWindow()
assert not window.windowIcon().pixmap(32).isNull()
window.projects.opened.connect(lambda session: print(session.overview.counts["all"]))
window.projects.opened.connect(application.quit)
window.projects.resume(Path("project"))
application.exec()
window.shut_down()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_window_opens_with_its_icon_and_sample_away_from_the_checkout(installed, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(installed), "QT_QPA_PLATFORM": "offscreen"}
    command = [sys.executable, "-c", OPEN_THE_SAMPLE, installed]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout.split()[-1]) == len(
        list((CHECKOUT / "sample_project/images").iterdir())
    )


def test_every_resource_is_in_the_wheel(installed):
    def names(folder):
        return {path.relative_to(folder) for path in folder.rglob("*")}

    assert names(installed / "dtgui/_bundled/resources") == names(CHECKOUT / "resources")


def test_every_library_that_is_imported_is_declared(installed):
    distribution = Distribution.at(next(installed.glob("*.dist-info")))
    declared = {canonicalize_name(Requirement(one).name) for one in distribution.requires}
    imported = set()
    for source in installed.rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    providers = packages_distributions()
    for name in imported - sys.stdlib_module_names - {"dtgui"}:
        assert declared & set(map(canonicalize_name, providers.get(name, [name]))), name
    assert distribution.entry_points["dtgui"].value == "dtgui.__main__:main"
