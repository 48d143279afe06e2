"""Check that each real format sample gives its stated result. Fails if one does not.

With --scale, also time made-up collections of 10,000 and 100,000 pairs.
Run: python benchmarks/formats.py [SHARED_FOLDER] [--scale]
"""

import argparse
import io
import json
import sys
import tarfile
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from PIL import Image

from dtgui.sources.record import Options, Record, Scan
from dtgui.sources.scan import scan

SIZES = (10_000, 100_000)


def pairs(found: Scan) -> list[Record]:
    return [record for record in found.records if record.image and record.text]


def alone(found: Scan) -> list[str]:
    return [record.image.name for record in found.records if record.image and not record.text]


def just(count: int) -> Callable[[Scan, Path], bool]:
    return lambda found, _: len(pairs(found)) == len(found.records) == count and not found.skipped


def has_lines(record: Record, lines: list[str]) -> bool:
    return record.text.split() == " ".join(dict.fromkeys(line.strip() for line in lines)).split()


def coco(found: Scan, folder: Path) -> bool:
    captions, instances = (
        json.loads((folder / "annotations" / f"{kind}_val2017.json").read_bytes())
        for kind in ("captions", "instances")
    )
    names = {category["id"]: category["name"] for category in instances["categories"]}

    def is_right(record: Record) -> bool:
        key = int(record.image.stem)
        said = [one["caption"] for one in captions["annotations"] if one["image_id"] == key]
        seen = {names[o["category_id"]] for o in instances["annotations"] if o["image_id"] == key}
        return has_lines(record, said) and set(record.labels) == seen

    return just(79)(found, folder) and all(map(is_right, found.records))


def flickr(found: Scan, folder: Path) -> bool:
    return just(30)(found, folder) and all(r.text.count("\n") == 4 for r in found.records)


def messy(found: Scan, _: Path) -> bool:
    missing = [skip for skip in found.skipped if "missing" in skip.reason]
    return found.tables[0].columns.text == ("notes",) and len(missing) == len(alone(found)) == 1


def webdataset(found: Scan, folder: Path) -> bool:
    by_shard = Counter(record.source for record in found.records)
    return just(8)(found, folder) and sorted(by_shard.values()) == [1, 7]


def wikipedia(found: Scan, _: Path) -> bool:
    def width(record: Record) -> int:
        with Image.open(record.image) as image:
            return image.width if image.height > 50 else 0  # the cladogram's may go either way

    captions = Counter(record.text.split("\n")[0] for record in pairs(found) if width(record))
    only_photos = len(found.records) <= 34 and not alone(found)
    return only_photos and sorted(captions.values()) == [1] * 25 + [6]


def mdn(found: Scan, _: Path) -> bool:
    texts = {record.image.name: record.text for record in pairs(found)}
    labelled = texts.get("wild-bear.jpg", "").startswith("a big brown wild bear")
    no_logo = "dove.png" not in (*texts, *alone(found))
    return len(texts) == 7 and labelled and no_logo and len(alone(found)) == 5


def hugo(found: Scan, folder: Path) -> bool:
    photos = len(list((folder / "static" / "pix").iterdir()))
    return just(photos)(found, folder) and all(
        record.page.lower() in record.text.lower() and "Ingredients" in record.text
        for record in found.records
    )


SAMPLES = {
    "coco": coco,
    "flickr8k_token": flickr,
    "flickr8k_kaggle": flickr,
    "hf_imagefolder_jsonl": just(9),
    "hf_imagefolder_messy": messy,
    "sidecar_txt": just(8),
    "webdataset": webdataset,
    "html_saved_wikipedia": wikipedia,
    "html_mdn": mdn,
    "markdown_hugo": hugo,
}


def check_samples(formats: Path, scratch: Path) -> bool:
    print("| Sample | Pairs | Images alone | Texts alone | Skipped | As stated |")
    print("|---|---|---|---|---|---|")
    verdicts = []
    for name, is_right in SAMPLES.items():
        found = scan([formats / name], Options(), scratch)
        verdicts.append(is_right(found, formats / name))
        texts = sum(record.image is None for record in found.records)
        counts = (len(pairs(found)), len(alone(found)), texts, len(found.skipped))
        print(f"| {name}", *counts, "yes |" if verdicts[-1] else "NO |", sep=" | ")
    return all(verdicts)


def make_collections(folder: Path, size: int) -> dict[str, Path]:
    stream = io.BytesIO()
    Image.new("RGB", (64, 64)).save(stream, "JPEG")
    rows = [(f"{n}.jpg", f"A photo of café number {n}, by the river") for n in range(size)]
    (folder / "images").mkdir(parents=True)
    with tarfile.open(folder / "shard.tar", "w") as shard:
        for name, text in rows:
            (folder / "images" / name).write_bytes(stream.getvalue())
            for member, content in ((name, stream.getvalue()), (f"{name}.txt", text.encode())):
                entry = tarfile.TarInfo(member)
                entry.size = len(content)
                shard.addfile(entry, io.BytesIO(content))
    table = "".join(f'images/{name},"{text}"\n' for name, text in rows)
    (folder / "pairs.csv").write_text(f"image,text\n{table}", "utf-8")
    lines = (json.dumps({"file_name": name, "text": text}) for name, text in rows)
    (folder / "pairs.jsonl").write_text("\n".join(lines), "utf-8")
    return {name: folder / name for name in ("images", "pairs.csv", "pairs.jsonl", "shard.tar")}


def timed_scan(source: Path, scratch: Path) -> tuple[float, float, float]:
    """The seconds of CPU, the longest wait for progress, and the longest for the GIL."""
    reports, beats = [time.perf_counter()], [time.perf_counter()]
    kept = []  # so that freeing the result is not timed

    def work() -> None:
        kept.append(
            scan([source], Options(), scratch, lambda _: reports.append(time.perf_counter()))
        )

    worker, started = threading.Thread(target=work), time.process_time()
    worker.start()
    while worker.is_alive():
        time.sleep(0.005)
        beats.append(time.perf_counter())
    gaps = (max(b - a for a, b in pairwise(times)) for times in (reports, beats))
    return time.process_time() - started, *gaps


def measure_scale(scratch: Path) -> None:
    small, large = (make_collections(scratch / str(size), size) for size in SIZES)
    print("\n| Source | 10,000 | 100,000 | Ratio | Longest without progress | Longest GIL wait |")
    print("|---|---|---|---|---|---|")
    for name in small:
        base, *_ = timed_scan(small[name], scratch / "unpacked-small")
        seconds, silence, stall = timed_scan(large[name], scratch / "unpacked-large")
        figures = f"{base:.2f} s | {seconds:.1f} s | {seconds / base:.1f}×"
        print(f"| {name} | {figures} | {silence * 1e3:.0f} ms | {stall * 1e3:.0f} ms |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "shared"
    parser.add_argument("shared", nargs="?", type=Path, default=default)
    parser.add_argument("--scale", action="store_true")
    arguments = parser.parse_args()
    formats = arguments.shared / "data" / "formats"
    if not formats.is_dir():
        parser.error(f"{formats} does not exist")
    with tempfile.TemporaryDirectory() as scratch:
        all_right = check_samples(formats, Path(scratch))
        if arguments.scale:
            measure_scale(Path(scratch))
    sys.exit(0 if all_right else 1)


if __name__ == "__main__":
    main()
