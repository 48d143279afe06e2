"""The whole job on 1,000,000 made-up images with supplied vectors, beside that on 100,000.

Run: python benchmarks/million.py --work FOLDER [--sizes N ...] [--steps NAME ...]
Each step runs in a process of its own, and a finished one is not run again. Needs 25 GB of disk.
Memory is the process's resident size, which includes the pages of files while they are mapped.
"""

import argparse
import hashlib
import json
import time
from pathlib import Path

from costs import Meter, measure
from made_up_collection import SIDE, make_collection, vectors_beside

import dtgui
from dtgui.progress import Step
from dtgui.project.content.probe import Probe
from dtgui.project.project import Project
from dtgui.workflow.importing.files import file_status


def importing(meter: Meter, folder: Path, table: Path) -> None:
    """Everything but decoding, which costs the same for each file and would hide any growth."""

    def undecoded(project: Project, path: Path) -> Probe:
        content, status = path.read_bytes(), path.stat()
        fingerprint = bytes([128]) + content[-3 * SIDE**2 :] * 4
        digest = hashlib.sha256(content).hexdigest()[:32]
        return Probe(digest, status.st_size, status.st_mtime_ns, fingerprint)

    def watched(step: Step) -> None:
        nonlocal copying
        if copying is not None:
            meter.parts["of it, finding copies"] += time.process_time() - copying
        copying = time.process_time() if step.stage == "Finding near-copies" else None

    copying, meter.parts["of it, finding copies"] = None, 0.0
    file_status.probe = undecoded
    file_status.ordered_map = lambda function, items: (function(one) for one in items)
    with meter.timing(), Project(folder, "create") as project:
        dtgui.import_sources(project, table, progress=watched)
        with project.reading() as connection:
            (copies,) = connection.execute("SELECT count(*) FROM copies").fetchone()
    meter.remark = f"{copies:,} copies found"


def training(meter: Meter, folder: Path, table: Path) -> None:
    """With reading the vectors, placing every image, and the new run's figures."""
    with meter.timing(), dtgui.Project(folder) as project:
        run = dtgui.train(project, dtgui.Recipe(str(vectors_beside(table))), meter)
    meter.remark = f"{run.pairs:,} pairs"


STEPS = {step.__name__: step for step in (importing, training)}


def results_of(work: Path, size: int, steps: list[str]) -> dict[str, dict]:
    table, results = make_collection(work, size), {}
    for name in steps:
        kept = work / f"result-{size}-{name}.json"
        if not kept.exists():
            meter = measure(STEPS[name], work / f"project-{size}", table)
            kept.write_text(json.dumps(vars(meter)))
        results[name] = json.loads(kept.read_text())
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    options = parser.parse_args()
    results = [results_of(options.work.resolve(), size, options.steps) for size in options.sizes]
    print(results)


if __name__ == "__main__":
    main()
