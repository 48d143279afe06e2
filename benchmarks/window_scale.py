"""The window at 10,000 and at 100,000 images: start-up, memory, and the event loop's stalls.

Run: python benchmarks/window_scale.py [--work FOLDER] [--sizes N ...] [--shared FOLDER]
It imports and trains in the window itself. Needs an idle machine. It uses the display, if any.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from puppet import Puppet

STARTS = 5


def build(puppet: Puppet, project: Path, table: Path) -> dict[str, float]:
    puppet.window.projects.open_project(project)
    puppet.settle()
    with puppet.timing("import"):
        puppet.window.projects.take([table])
        puppet.settle()
        puppet.application.activeModalWidget().confirm.click()
    with puppet.timing("training"):
        puppet.workspace.train.start.trigger()
    puppet.workspace.show_page("label")
    return {}


def start(puppet: Puppet, project: Path) -> dict[str, float]:
    puppet.window.projects.resume(project)
    puppet.wait_for_first_picture()
    return {"usable at": time.time()}


def use(puppet: Puppet, project: Path) -> dict[str, float]:
    puppet.window.projects.open_project(project)
    puppet.settle()
    workspace, memory = puppet.workspace, []
    session, grid = workspace.session, workspace.label.browser.grid
    with puppet.timing("scrolling"):
        puppet.scroll_through(grid, 600)
    memory.append(psutil.Process().memory_info().rss)
    for _ in range(5):
        with puppet.timing("search by image"):
            workspace.compare.random.trigger()
        memory.append(psutil.Process().memory_info().rss)
    with puppet.timing("search by words"):
        session.words_requested.emit("tennis court")
    session.filter_requested.emit(workspace.label.browser.filter)
    puppet.settle()
    with puppet.timing("labelling all images, and undo"):
        grid.selectAll()
        puppet.pause(20)
        workspace.label.inspector.chips.chips[0].click()
        puppet.settle()
        workspace.history.undo.trigger()
    with puppet.timing("evaluation"):
        workspace.show_page("evaluate")
    with puppet.timing("the map"):
        workspace.show_page("map")
        puppet.settle()
        workspace.map.canvas.selectAll()
        for _ in range(20):
            workspace.map.canvas.zoom(1.25)
            puppet.pause(60)
    memory.append(psutil.Process().memory_info().rss)
    workspace.show_page("label")
    return {"memory": max(memory) / 1e9}


def in_child(role: str, *paths: Path) -> dict:
    started = time.time()
    command = [sys.executable, __file__, "--child", role, *map(str, paths)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed) | {"started at": started}


def start_seconds(project: Path) -> float:
    runs = [in_child("start", project) for _ in range(STARTS)]
    return median(run["usable at"] - run["started at"] for run in runs)


def main() -> None:
    from big_collection import collection_options, make_collection  # not in a timed child

    from dtgui.project.project import Project

    with collection_options(__doc__) as options, tempfile.TemporaryDirectory() as scratch:
        projects = {size: Path(scratch, str(size)) for size in (0, *options.sizes)}
        for project in projects.values():
            Project(project, "create").close()
        columns = []
        for size in options.sizes:
            table = make_collection(options.work / str(size), size, options.shared)
            built, used = in_child("build", projects[size], table), in_child("use", projects[size])
            seconds, empty = start_seconds(projects[size]), start_seconds(projects[0])
            stalls = built["stalls"] | used["stalls"]
            columns.append(
                {
                    "Start, against an empty project": f"{seconds:.2f} s, {seconds / empty:.2f}×",
                    "Memory while browsing and searching": f"{used['memory']:.2f} GB",
                }
                | {f"Longest stall: {name}": f"{1000 * one:.0f} ms" for name, one in stalls.items()}
            )
    print(
        "| |",
        " | ".join(f"{size:,}" for size in options.sizes),
        "|\n" + "|---" * (len(columns) + 1) + "|",
    )
    for title in columns[0]:
        print("|", " | ".join([title, *(column[title] for column in columns)]), "|")


def child(role: str, *paths: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        puppet = Puppet(Path(home))
        found = {"build": build, "start": start, "use": use}[role](puppet, *map(Path, paths))
        puppet.window.close()
    print(json.dumps(found | {"stalls": puppet.stalls, "seconds": puppet.seconds}))


if __name__ == "__main__":
    child(*sys.argv[2:]) if sys.argv[1:2] == ["--child"] else main()
