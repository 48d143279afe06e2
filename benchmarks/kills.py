"""Kill dtgui at random moments, and check that no acknowledged work is lost.

Run: python -m benchmarks.kills [--kills 1000] [--seed 0]

Each kind of work is a fixed list of actions. One undisturbed run records the state after each.
A child process then repeats the list, acknowledging each action, and is killed. The project must
open in the state after the last acknowledged action or after the next, and nothing in between,
except that some sidecars may be written and others not yet.
Each kill picks a stage of the work and then a moment in it, so short stages such as saving get
their share.
"""

import argparse
import hashlib
import multiprocessing
import random
import shutil
import sqlite3
import sys
import tempfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from dtgui import Project, Recipe, export, import_sources, list_runs, predict, train, write_xmp
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import rename_category
from dtgui.project.content.edits import remove_label
from dtgui.project.runs.registry import active_run, transform_path
from dtgui.workflow.importing.file_status import check_files
from tests.fixtures import freeze
from tests.made_up import write_collection
from tests.project.looking import active_vectors, tables
from tests.project.random_edits import random_edit

_FORMAT_1 = freeze.HERE / "project1-metric1"
_FORMAT_1_DATABASE = _FORMAT_1 / "project" / "project.sqlite"

Action = Callable[..., object]  # takes `progress` by name
_PRELOADED = [
    "dtgui.encoders.image.handcrafted",
    "dtgui.learners.distance_transfer",
    "dtgui.api",
    "dtgui.workflow.training.train",
    "dtgui.workflow.importing.batch",
    "tests.fixtures.freeze",
]


def _edits(project: Project, root: Path) -> list[Action]:
    edit, history = partial(random_edit, project, random.Random(0)), project.history
    steps = [edit, edit, edit, history.undo, history.undo, history.redo] * 6
    return [lambda progress, step=step: step() for step in steps]


def _imports(project: Project, root: Path) -> list[Action]:
    return [partial(import_sources, project, root / name) for name in ("more", "packed.zip")]


def _training(project: Project, root: Path) -> list[Action]:
    recipes = (Recipe(method="dt-lin"), Recipe(method="cca"), Recipe(seed=1, refit_codebooks=True))
    return [partial(train, project, recipe) for recipe in recipes]


def _exports(project: Project, root: Path) -> list[Action]:
    targets = (
        ("metric.npz", "metric", "dt-cos"),
        ("metric.npz", "metric", "ed"),
        ("vectors.npz", "vectors", "ed"),
        ("vectors.csv", "vectors", "dt-cos"),
        ("pairs.csv", "pairs", None),
    )
    return [partial(export, project, root / "out" / name, *rest) for name, *rest in targets]


def _migration(project: Project, root: Path) -> list[Action]:
    return [lambda progress: Project(root / "format 1" / "project").close()]


def _acceptance(project: Project, root: Path) -> list[Action]:
    return [partial(predict, project, accept=least) for least in (0.8, 0)]


def _sidecars(project: Project, root: Path) -> list[Action]:
    def rename(progress: Progress) -> None:
        rename_category(project, 1, "spheres")

    return [partial(write_xmp, project), rename, partial(write_xmp, project)]


WORK = {
    "edits": _edits,
    "import": _imports,
    "migration": _migration,
    "training": _training,
    "acceptance": _acceptance,
    "sidecars": _sidecars,
    "export": _exports,
}


@dataclass
class State:
    """All that a user could notice."""

    content: dict
    metric: bytes
    written: dict  # exports and sidecars
    vectors: np.ndarray

    @classmethod
    def of(cls, project: Project, root: Path, kind: str) -> "State":
        project.database.check_integrity()
        # Runs get random ids, and an encoder is listed early so that its extraction can resume.
        content = tables(project, but=("runs", "encoders", "images"))
        content["runs"] = [run.name for run in list_runs(project)]
        content["settings"] = [row for row in content["settings"] if row[0] != "active_metric"]
        with project.reading() as connection:
            cursor = connection.execute("SELECT * FROM images")
            at = [column[0] for column in cursor.description].index("modified")
            content["images"] = [row[:at] + row[at + 1 :] for row in cursor]  # of unpacking
        if kind == "migration":
            content["format 1"] = _stored_format(root / "format 1" / "project")
        metric = hashlib.sha256(transform_path(project, active_run(project).id).read_bytes())
        paths = [*(root / "out").glob("[!.]*"), *root.glob("collection/images/*.xmp")]
        written = {path: path.read_bytes() for path in paths}
        return cls(content, metric.digest(), written, active_vectors(project))

    def is_between(self, old: "State", new: "State") -> bool:
        """Sidecars are written one by one, and each must be whole."""
        return replace(self, written=old.written).matches(old) and all(
            self.written.get(path) in (old.written.get(path), new.written.get(path))
            for path in self.written | new.written
        )

    def matches(self, other: "State") -> bool:
        return (
            (self.content, self.metric, self.written)
            == (other.content, other.metric, other.written)
        ) and np.allclose(self.vectors, other.vectors, atol=1e-4)


def _stored_format(folder: Path) -> tuple:
    """The version of a project's database, what it holds, and whether its backup is whole."""
    with Project(folder, "read") as project:
        contents = freeze.contents(project)
    with closing(sqlite3.connect(folder / "project.sqlite")) as connection:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    backup = folder / "project.format1.sqlite"
    return version, contents, version == 1 or backup.read_bytes() == _FORMAT_1_DATABASE.read_bytes()


def prepare(trained_project: Path, scratch: Path) -> None:
    """Lay out `scratch/start`, from a project with its collection beside it."""
    start = scratch / "start"
    shutil.copytree(trained_project.parent, start)
    (start / "out").mkdir()
    shutil.copytree(_FORMAT_1, start / "format 1")
    with Project(start / "project") as project:
        for category in (1, 2):
            remove_label(project, range(1, 65, 2), category)  # so that some are to be predicted
    write_collection(start / "more", per_category=4, seed=1)
    with zipfile.ZipFile(start / "packed.zip", "w") as archive:
        table = write_collection(scratch / "packed", per_category=3, seed=2)
        for path in table.parent.rglob("*.*"):
            archive.write(path, path.relative_to(table.parent))


def kill_repeatedly(
    kind: str, scratch: Path, kills: int, rng: random.Random, actions: int | None = None
) -> Iterator[str]:
    """Yield what each kill left: "old", "new", "partly" or a fault. `actions` shortens the work."""
    states, seconds = _undisturbed(kind, _fresh_copy(scratch), actions)
    done = 0
    while done < kills:
        root = _fresh_copy(scratch)
        during = rng.randrange(len(seconds))
        acknowledged = _kill(kind, root, actions, during, rng.uniform(0, seconds[during]))
        if (
            acknowledged < len(states) - 1
        ):  # otherwise the work was over, and the kill tests nothing
            done += 1
            try:
                yield _outcome(kind, root, acknowledged, *states[acknowledged : acknowledged + 2])
            except Exception as error:
                yield f"fault: {error!r}"


def _outcome(kind: str, root: Path, acknowledged: int, old: State, new: State) -> str:
    with Project(root / "project") as project:
        found = State.of(project, root, kind)
        if found.matches(new) and not found.matches(old):
            return "new"
        partly = kind == "sidecars" and found.is_between(old, new)
        if not found.matches(old) and not partly:
            return "fault: neither the old state nor the new"
        if kind != "edits":  # these depend on a history that ended with the process
            WORK[kind](project, root)[acknowledged](progress=silent)
            if not State.of(project, root, kind).matches(new):
                return "fault: doing it again gives another result"
        return "old" if found.matches(old) else "partly"


def _perform(action: Action, stage_begins: Callable[[], object]) -> None:
    stages = set()

    def progress(step: Step) -> None:
        if step.stage not in stages:
            stages.add(step.stage)
            stage_begins()

    action(progress=progress)


def _undisturbed(kind: str, root: Path, actions: int | None) -> tuple[list[State], list[float]]:
    """The state before and after each action, and the length of each stage."""
    with Project(root / "project") as project:
        states, seconds = [State.of(project, root, kind)], []
        for action in WORK[kind](project, root)[:actions]:
            times = [time.perf_counter()]
            _perform(action, lambda times=times: times.append(time.perf_counter()))
            seconds += np.diff([*times, time.perf_counter()]).tolist()
            states.append(State.of(project, root, kind))
    return states, seconds


def _fresh_copy(scratch: Path) -> Path:
    shutil.rmtree(scratch / "run", ignore_errors=True)
    root = shutil.copytree(scratch / "start", scratch / "run")
    with Project(root / "project") as project:
        check_files(project)  # notes the project's new place, which would count as a change
    return root


def _kill(kind: str, root: Path, actions: int | None, during: int, delay: float) -> int:
    """Returns the number of actions that the child acknowledged."""
    context = _process_context()
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(kind, root, actions, sender))
    with receiver:
        with sender:
            child.start()
        try:
            for _ in range(during + 1):
                acknowledged = receiver.recv()
            time.sleep(delay)
        finally:
            child.kill()
            child.join()
        with suppress(EOFError):
            while True:
                acknowledged = receiver.recv()
    if child.exitcode == 1:
        raise RuntimeError(f"The {kind} failed before the kill.")
    return acknowledged


def _work(kind: str, root: Path, actions: int | None, acknowledge: Connection) -> None:
    """Sends the number of finished actions as each stage begins, and at the end."""
    with Project(root / "project") as project:
        acknowledge.send(0)
        for done, action in enumerate(WORK[kind](project, root)[:actions]):
            _perform(action, partial(acknowledge.send, done))
            acknowledge.send(done + 1)


def _process_context() -> multiprocessing.context.BaseContext:
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")  # loads the libraries once, not per kill
    context.set_forkserver_preload(_PRELOADED)
    return context


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, faults = random.Random(arguments.seed), []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        with Project(scratch / "first" / "project", "create") as project:
            import_sources(project, write_collection(scratch / "first" / "collection"))
            train(project)
        prepare(project.folder, scratch)
        print("| Killed during | Kills | Old | New | Partly | Faults |\n|---|---|---|---|---|---|")
        for kind in WORK:
            left = Counter(kill_repeatedly(kind, scratch, -(-arguments.kills // len(WORK)), rng))
            counts = [left.total(), *(left.pop(one, 0) for one in ("old", "new", "partly"))]
            print("|", " | ".join(map(str, [kind, *counts, left.total()])), "|", flush=True)
            faults += [f"{kind}, {count} times: {fault}" for fault, count in left.items()]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
