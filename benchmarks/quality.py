"""The default metric's quality, through the commands alone and an independent scorer.

Run: python benchmarks/quality.py [--shared FOLDER]
For each set: import train.csv, train on everything, export, embed the test images, and score.
"""

import argparse
import csv
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
TARGETS = {"corel5k": (0.25, 0.28), "ucm": (0.12, 0.79)}  # highest NN error, lowest mAP


def read_rows(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def dtgui(*arguments: object) -> None:
    command = [sys.executable, "-m", "dtgui", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(result.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=SHARED)
    shared = parser.parse_args().shared
    score_files = runpy.run_path(str(shared / "score.py"))["score_files"]
    print("| Set | Method | NN error | mAP | P@10 | Target |\n|---|---|---|---|---|---|")
    missed = False
    for name, (most_error, least_map) in TARGETS.items():
        data = shared / "data" / name
        with tempfile.TemporaryDirectory() as scratch:
            project, metric, vectors = (Path(scratch, one) for one in ("p", "m.npz", "v.npz"))
            dtgui("import", project, data / "train.csv")
            dtgui("train", project, "--everything")
            for method in ("ed", "dt-cos"):
                dtgui("export", project, metric, "--method", method)
                dtgui("embed", metric, data / "images", "-o", vectors)
                figures = score_files(vectors, data / "test.csv")
                met = figures["nn_error"] <= most_error and figures["map"] >= least_map
                target = f"≤ {most_error}, ≥ {least_map}: {'met' if met else 'MISSED'}"
                cells = (f"{figures[key]:.3f}" for key in ("nn_error", "map", "p10"))
                print("|", " | ".join([name, method, *cells, target * (method != "ed")]), "|")
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
