"""`./run` finds versions that install, or says what is needed. No test here installs anything."""

import sys

import pytest

from scripts import launcher

# Stands in for pip: it notes each call, and fails in those that hold one of the words given.
INSTALLER = """
import pathlib, sys
with open("calls", "a") as calls:
    print(*sys.argv[1:], file=calls)
sys.exit(any(word in sys.argv for word in pathlib.Path("refused").read_text().split()))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs into a made-up checkout, and gives every call that pip has had."""
    for name, content in {
        "pip.py": INSTALLER,
        "pyproject.toml": "",
        "requirements.lock": "",
    }.items():
        (tmp_path / name).write_text(content)
    (tmp_path / ".venv").mkdir()
    monkeypatch.setattr(launcher, "ROOT", tmp_path)
    monkeypatch.setattr(launcher, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(launcher, "PYTHON", launcher.Path(sys.executable))
    monkeypatch.setattr(launcher, "make_environment", lambda: None)
    monkeypatch.setattr(launcher.shutil, "which", lambda name: None)

    def run(extras="", refused=""):
        (tmp_path / "refused").write_text(refused)
        launcher.install(extras)
        return (tmp_path / "calls").read_text().splitlines()

    return run


def test_it_installs_again_only_when_more_or_other_packages_are_wanted(install, tmp_path):
    (locked,) = install()
    assert "--only-binary :all:" in locked and "requirements.lock" in locked and "[heic]" in locked
    assert [len(install(extras)) for extras in ("", "[test]", "")] == [1, 2, 2]
    (tmp_path / "requirements.lock").write_text("numpy==2.0.0")
    assert len(install()) == 3


def test_without_wheels_for_the_lock_it_takes_others(install, capfd):
    _, other = install(refused="requirements.lock")
    assert "--only-binary :all:" in other and "requirements.lock" not in other
    assert "did not install" in capfd.readouterr().err


def test_without_any_wheels_it_says_what_is_needed_and_tries_again_next_time(install):
    with pytest.raises(SystemExit, match=r"needs .* Python 3\.11 to 3\.1\d.* This is Python 3\."):
        install(refused="install")
    assert len(install()) == 3
