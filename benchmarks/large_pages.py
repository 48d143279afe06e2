"""The time and memory that large pages and texts take, under their limits and past them.

Each file is read in a process of its own, at a quarter of its size and whole, so that the growth
shows whether the cost is linear (at most 4×).
Run: python benchmarks/large_pages.py [NAME...]
"""

import base64
import io
import json
import plistlib
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from dtgui.sources.record import Options
from dtgui.sources.scan import scan

MB = 1024**2
SENTENCE = "The harbour woke early, and the boats went out before the fog had lifted. "


def photos(size: int) -> Iterator[bytes]:
    """Photos of about 0.3 MB, which together fill `size` bytes."""
    stream = io.BytesIO()
    Image.new("RGB", (120, 90)).save(stream, "JPEG")
    for number in range(size // 300_000):
        yield stream.getvalue() + random.Random(number).randbytes(299_000)


def figure(address: str) -> str:
    return f'<figure><img src="{address}"><figcaption>{SENTENCE}</figcaption></figure>'


def single_file(size: int) -> bytes:
    encoded = (base64.b64encode(photo).decode() for photo in photos(size * 3 // 4))
    return "".join(figure(f"data:image/jpeg;base64,{one}") for one in encoded).encode()


def mhtml(size: int) -> bytes:
    images = list(photos(size * 73 // 100))
    parts = [b"Content-Type: multipart/related; boundary=b\n"]
    page = "".join(figure(f"cid:{number}") for number in range(len(images)))
    parts.append(f"Content-Type: text/html\n\n{page}".encode())
    for number, photo in enumerate(images):
        head = f"Content-Type: image/jpeg\nContent-ID: <{number}>\n"
        head += "Content-Transfer-Encoding: base64\n\n"
        parts.append(head.encode() + base64.encodebytes(photo))
    return b"\n--b\n".join(parts) + b"\n--b--\n"


def webarchive(size: int) -> bytes:
    files = [
        {"WebResourceURL": f"{number}.jpg", "WebResourceData": photo}
        for number, photo in enumerate(photos(size))
    ]
    page = "".join(figure(f"{number}.jpg") for number in range(len(files))).encode()
    archive = {"WebMainResource": {"WebResourceData": page}, "WebSubresources": files}
    return plistlib.dumps(archive, fmt=plistlib.FMT_BINARY)


def repeated(text: str) -> Callable[[int], bytes]:
    return lambda size: text.encode() * (size // len(text.encode()))


FILES = {
    "images.html": (single_file, 127),
    "images.mhtml": (mhtml, 127),
    "images.webarchive": (webarchive, 127),
    "prose.html": (repeated(f"<p>{SENTENCE * 3}</p>"), 15.9),
    "one-paragraph.html": (repeated(SENTENCE), 15.9),
    "elements.html": (repeated("<p>Fog</p>"), 1.9),
    "prose.md": (repeated(f"{SENTENCE * 2}*Fog* and [boats](b).\n\n"), 3.9),
    "prose.txt": (repeated(f"{SENTENCE}\n"), 15.9),
    "past-markup.html": (repeated(f"<p>{SENTENCE}</p>"), 127),
    "past-elements.html": (repeated("<p>Fog</p>"), 5),
    "past-markup.md": (repeated(f"{SENTENCE}\n\n"), 15),
    "past-elements.md": (repeated("*a* "), 3.9),
    "past-lines.mhtml": (repeated("a\n"), 127),
    "past-size.txt": (repeated(f"{SENTENCE}\n"), 200),
}


def peak_megabytes() -> float:
    status = Path("/proc/self/status")  # unlike rusage, it leaves out the parent's peak
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MB


def measure(path: Path) -> None:
    memory, started = peak_megabytes(), time.process_time()
    found = scan([path], Options(), path.parent / "unpacked")
    seconds, memory = time.process_time() - started, peak_megabytes() - memory
    print(json.dumps([seconds, memory, bool(found.skipped)]))


def measured(name: str, make: Callable[[int], bytes], size: float) -> tuple[float, float, bool]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / name
        path.write_bytes(make(int(size * MB)))
        command = [sys.executable, __file__, "--measure", str(path)]
        return tuple(json.loads(subprocess.check_output(command)))


def main(files: dict[str, tuple[Callable[[int], bytes], float]]) -> None:
    print("| File | MB | CPU | Growth | Memory | To the file |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:] or files:
        make, size = files[name]
        seconds, memory, refused = measured(name, make, size)
        growth = "refused" if refused else f"{seconds / measured(name, make, size / 4)[0]:.1f}×"
        used = f"{memory:.0f} MB | {memory / size:.1f}×"
        print(f"| {name} | {size} | {seconds:.2f} s | {growth} | {used} |", flush=True)


if __name__ == "__main__":
    measure(Path(sys.argv[2])) if sys.argv[1:2] == ["--measure"] else main(FILES)
