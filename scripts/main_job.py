"""Does the main job with an installed dtgui, as a user would, in a folder away from the checkout.

    xvfb-run -a python scripts/main_job.py dtgui dtgui-window

The job is to import, train, search, predict, export and write sidecars: first by commands, and
then with keys in the window, for which it needs xdotool and openbox. The two arguments are how
the commands and the window are started, such as "wine dtgui.exe". Without the second, only the
commands run.
"""

import argparse
import csv
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

SAMPLE = Path(__file__).resolve().parents[1] / "sample_project"
PHOTOS = Path("Photos é 写真")  # a space, and letters that no one code page has
KINDS = ("Birds", "Flags", "Vehicles")
PATIENCE_SECONDS = 240


def stay_inside(folder):
    """Turns platformdirs away from the user's own folders, on Linux and under Wine."""
    for name in ("CONFIG_HOME", "STATE_HOME", "DOCUMENTS_DIR"):
        os.environ[f"XDG_{name}"] = folder
    drive = "" if sys.platform == "win32" else "Z:"  # a path without a drive would be ignored
    for name in ("APPDATA", "LOCAL_APPDATA", "PERSONAL"):
        os.environ[f"WIN_PD_OVERRIDE_{name}"] = drive + folder


def write_table(most):
    """Up to `most` pictures of each kind. Every third has no label, for dtgui to predict."""
    with (SAMPLE / "pairs.csv").open(encoding="utf-8", newline="") as table:
        every = [row for row in csv.DictReader(table) if row["text"]]
    rows = [row for kind in KINDS for row in [r for r in every if r["labels"] == kind][:most]]
    (PHOTOS / "images").mkdir(parents=True, exist_ok=True)
    with (PHOTOS / "pairs.csv").open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(["image", "text", "labels"])
        for number, row in enumerate(rows):
            shutil.copy2(SAMPLE / row["image"], PHOTOS / row["image"])
            unlabelled = number % most % 3 == 2
            writer.writerow([row["image"], row["text"], "" if unlabelled else row["labels"]])
    return len(rows)


def count(query):
    with suppress(sqlite3.Error), closing(sqlite3.connect("project/project.sqlite")) as database:
        return database.execute(f"SELECT count(*) FROM {query}").fetchone()[0]
    return -1


def trained():
    return set(Path("project/metrics").glob("*.training.npz"))


def predicted():
    return count("labels WHERE origin = 'predicted'")


def sidecars():
    return list(PHOTOS.rglob("*.xmp"))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def expect(what, holds):
    if not holds:
        sys.exit(f"FAILED: {what}")
    print(f"ok: {what}", flush=True)


def by_commands(program, features):
    def dtgui(*arguments):
        run = subprocess.run([*program, *map(str, arguments)], input=b"", capture_output=True)
        if run.returncode:
            sys.exit(f"FAILED: dtgui {arguments[0]}\n{run.stderr.decode(errors='replace')}")
        return run.stdout.decode()

    images = write_table(15)
    dtgui("import", "project", PHOTOS / "pairs.csv")
    expect(f"import adds {images} images", count("images") == images)
    dtgui("train", "project", "--features", features)
    expect("train saves a metric", trained())
    hits = json.loads(dtgui("search", "project", "--text", "flag", "-k", 5, "--json"))
    expect("search finds flags", sum("flag" in hit["text"].lower() for hit in hits) >= 3)
    dtgui("predict", "project", "--accept", 0.01)
    expect("predict stores labels", predicted() > 0)
    for name in ("labels.csv", "labels.xlsx", "metric.npz", "metric.onnx", "report.html"):
        dtgui("export", "project", name)
        expect(f"export writes {name}", Path(name).stat().st_size > 1000)
    expect("the table has a row for each image", len(rows_of(Path("labels.csv"))) == images)
    dtgui("write-xmp", "project")
    expect("write-xmp writes labels", any(b"Birds" in one.read_bytes() for one in sidecars()))
    dtgui("predict", "project", "--withdraw")


def xdotool(*arguments):
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout.strip()


def within(seconds, holds):
    deadline = time.monotonic() + seconds
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.5)
    return holds()


def in_front(title):
    return lambda: xdotool("getactivewindow", "getwindowname").startswith(title)


def press(*keys):
    xdotool("key", "--delay", "300", *keys)


def until(what, act, holds):
    """Keys are lost on a window that is still busy, so they are pressed again."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds() and time.monotonic() < deadline:
        act()
        within(10, holds)
    expect(f"the window {what}", holds())


@contextmanager
def running(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, **pipes) as process:
        try:
            yield process
        except SystemExit:
            process.kill()
            print(os.read(process.stdout.fileno(), 10_000).decode(errors="replace"))
            raise
        process.terminate()


def in_the_window(program):
    def exported():
        return [rows_of(path) for path in Path().glob("project labels.csv")]

    def accept_predictions():
        press("F6")
        time.sleep(3)
        press("Tab", "space")

    def search_and_export():
        Path("project labels.csv").unlink(missing_ok=True)
        press("Escape", "ctrl+1", "ctrl+f", "ctrl+a", *"flag", "Return")
        time.sleep(3)
        press("ctrl+shift+e")
        within(20, in_front("Export"))
        press("Return")

    def write_sidecars():
        press("ctrl+shift+x")
        within(20, in_front("Write sidecars"))
        time.sleep(2)
        press("Return")

    images = write_table(20)
    metrics = trained()  # a new run replaces the one of the same name, so their number says nothing
    for sidecar in sidecars():
        sidecar.unlink()
    with running(["openbox"]), running([*program, "project"]) as window:
        until("opens the project", lambda: None, in_front("project"))
        until("imports", lambda: press("F5"), lambda: count("images") == images)
        until("trains", lambda: press("ctrl+2", "ctrl+t"), lambda: trained() - metrics)
        until("predicts", accept_predictions, lambda: predicted() > 0)
        until(
            "searches, and exports what it found",
            search_and_export,
            lambda: any(rows and "Flags" in rows[0].values() for rows in exported()),
        )
        until("writes sidecars", write_sidecars, sidecars)
        until("quits", lambda: press("Escape", "ctrl+q"), lambda: window.poll() == 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commands", type=shlex.split)
    parser.add_argument("window", type=shlex.split, nargs="?")
    parser.add_argument("--features", default="classic")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.pop("PYTHONPATH", None)
        stay_inside(folder)
        by_commands(arguments.commands, arguments.features)
        if arguments.window:
            in_the_window(arguments.window)


if __name__ == "__main__":
    main()
