"""Browsing a million dated photos, beside listing them by name.

Run: python benchmarks/browsing.py FOLDER [--size N]
The project is made in FOLDER if it is not there. It has rows but no files, so no thumbnail is
decoded. A fifth of the photos are in bursts of four. Times are CPU time.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from puppet import Puppet

from dtgui.progress import silent
from dtgui.project.content.choosing import choose_scope
from dtgui.project.content.dates import count_months
from dtgui.project.content.facets import folders_in, months_in
from dtgui.project.content.images import count_folders
from dtgui.project.content.scope import Order, Scope, scope_ids
from dtgui.project.project import Project
from dtgui.workflow.curation.browsing import arrange

FIRST_SCREENS = 500
NEWEST_FIRST = Order("taken", descending=True)
CONDITIONS = ("taken=2013-06", "taken<=2013", "rating>=4", "place=Town 7", "folder=2013")
_TIME = "1e9 + 600 * iif(n % 20 < 4, n - n % 20, n) + n % 4, 'unixepoch'"
_FILL = f"""
CREATE TEMP TABLE numbers AS WITH RECURSIVE up(n) AS
    (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < {{size}}) SELECT n FROM up;
INSERT INTO images (id, path, hash, size, modified, draw, added_in, family)
    SELECT n, strftime('../photos/%Y/%m/%d/IMG_', {_TIME}) || n || '.jpg', printf('%032x', n),
    1, n, 0, 1, n FROM numbers;
INSERT INTO fingerprints (hash, fingerprint)
    SELECT printf('%032x', n), zeroblob(769) FROM numbers WHERE n % 20 < 4;
INSERT INTO column_values (image, name, value)
    SELECT n, name, CASE name WHEN 'taken' THEN strftime('%Y-%m-%dT%H:%M:%S', {_TIME})
    WHEN 'rating' THEN n % 6 ELSE 'Town ' || (n / 300) || ', Portugal' END
    FROM numbers CROSS JOIN (SELECT 'place' AS name UNION SELECT 'rating' UNION SELECT 'taken');
"""


def make(folder: Path, size: int) -> None:
    Project(folder, "create").close()
    with closing(sqlite3.connect(folder / "project.sqlite")) as connection:
        connection.executescript(
            f"PRAGMA cache_size = -500000; BEGIN; {_FILL} END".format(size=size)
        )


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def time_queries(project: Project) -> None:
    def listed(scope: Scope, order: Order, most: int | None) -> None:
        arrange(project, scope_ids(project, scope, order, most), order, stacked=True)

    peer = seconds(partial(listed, Scope(), Order("name"), None))
    print(f"Listing all by name: {peer:.2f} s\n\nBy date | First screens | Whole list | To by name")
    for where in (None, *CONDITIONS):
        scope = choose_scope(project, where)
        first, whole = (
            seconds(partial(listed, scope, NEWEST_FIRST, n)) for n in (FIRST_SCREENS, None)
        )
        print(f"{where or 'all'} | {first:.3f} s | {whole:.2f} s | {whole / peer:.1f}×")
    for count in (count_months, count_folders):
        print(f"{count.__name__}: {seconds(partial(count, project)):.2f} s")
    rated = scope_ids(project, choose_scope(project, "rating>=4"))
    for within in (months_in, folders_in):
        print(
            f"{within.__name__} rating>=4: {seconds(partial(within, project, rated, silent)):.2f} s"
        )


def time_window(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        puppet = Puppet(Path(home))
        puppet.window.projects.open_project(folder)
        puppet.wait_until(lambda: puppet.workspace)
        with puppet.timing("listing"):
            grid = puppet.workspace.label.browser.grid
        with puppet.timing("scrolling"):
            puppet.scroll_through(grid, 40)
        with puppet.timing("opening a stack"):
            grid.toggle_stack(next(at for at, one in enumerate(grid.ids) if one in grid.stacks))
        with puppet.timing("selecting all"):
            grid.selectAll()
        puppet.window.close()
    for name, stall in puppet.stalls.items():
        print(f"Longest stall in {name}: {1000 * stall:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if not arguments.folder.exists():
        make(arguments.folder, arguments.size)
    with Project(arguments.folder, "read") as project:
        time_queries(project)
    time_window(arguments.folder)


if __name__ == "__main__":
    main()
