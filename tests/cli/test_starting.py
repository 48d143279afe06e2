import subprocess
import sys

import pytest

import dtgui
from dtgui.__main__ import main
from dtgui.cli import content
from dtgui.cli.main import COMMANDS

NUMERICAL = {"numpy", "scipy", "sklearn", "cv2", "PIL", "onnxruntime"}


def _run_python(script, *arguments):
    """What the script prints, and the packages that it loaded."""
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    printed = subprocess.check_output([sys.executable, "-c", listing + script, *arguments])
    *lines, modules = printed.decode().splitlines()
    return "\n".join(lines), {name.split(".")[0] for name in modules.split()}


def test_help_names_every_command_and_loads_no_numerical_library():
    printed, loaded = _run_python("from dtgui.__main__ import main; main(['--help'])")
    assert all(name in printed for name in COMMANDS)
    assert not loaded & {*NUMERICAL, "PySide6"}


def test_no_command_imports_qt(trained_folder):
    script = """
import pkgutil
from dtgui.__main__ import COMMANDS, main
for _, function in COMMANDS.values():
    pkgutil.resolve_name(f"dtgui.cli.{function}")
sys.exit(main(["train", sys.argv[1]]) or main(["evaluate", sys.argv[1]]))
"""
    printed, loaded = _run_python(script, trained_folder)
    assert "Mean NN error" in printed
    assert not loaded & {"PySide6", "shiboken6"}


@pytest.mark.skipif(sys.platform in ("win32", "darwin"), reason="these always have a display")
def test_without_a_display_the_commands_are_named(command, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in command().error
    assert "import, list, train" in command().error


def test_a_mistyped_command_gets_a_suggestion(command):
    assert "Did you mean “train”?" in command("trian").error


def _raising(error):
    def run(arguments):
        raise error

    return run


def test_an_unexpected_exception_goes_to_the_log(command, monkeypatch, user_folders):
    monkeypatch.setattr(content, "list_", _raising(ZeroDivisionError("unforeseen")))
    message = command("list", "p").error
    (log,) = user_folders.rglob("dtgui.log")
    assert str(log) in message
    assert "Traceback" in log.read_text("utf-8")


def test_an_interruption_and_a_lack_of_memory_are_no_faults(command, monkeypatch):
    monkeypatch.setattr(content, "list_", _raising(KeyboardInterrupt()))
    assert command("list", "p") == (130, "", "Stopped.\n")
    monkeypatch.setattr(content, "list_", _raising(MemoryError()))
    assert "not enough memory" in command("list", "p").error


def test_every_public_name_loads():
    assert all(callable(getattr(dtgui, name)) for name in dtgui.__all__)
    assert not hasattr(dtgui, "absent")


# A command whose clean-up is slow, and which is interrupted again in the middle of it.
INTERRUPTED_TWICE = """
import atexit, signal, sys
from dtgui.cli import content, main
content.list_ = lambda _: signal.raise_signal(signal.SIGINT)
atexit.register(signal.raise_signal, signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main.run_command(["list", "project"]))
"""


def test_a_second_interrupt_prints_no_traceback():
    run = subprocess.run([sys.executable, "-c", INTERRUPTED_TWICE], capture_output=True, text=True)
    assert (run.stderr, run.returncode != 0) == ("Stopped.\n", True)


def test_a_program_without_a_console_still_does_its_work(trained_folder, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        patch.setattr(sys, "stderr", None)
        status = main(["export", str(trained_folder), str(tmp_path / "labels.csv")])
        sys.stdout.close()
        sys.stderr.close()
    assert status == 0
    assert (tmp_path / "labels.csv").is_file()


def test_a_reader_that_stops_reading_is_no_failure(imported_folder):
    listing = [sys.executable, "-m", "dtgui", "list", imported_folder, "--json"]
    with subprocess.Popen(listing, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


def test_an_old_sqlite_is_named_before_anything_is_made(command, tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert "needs SQLite 3.36 or later" in command("sample", tmp_path / "project").error
    assert not list(tmp_path.iterdir())
