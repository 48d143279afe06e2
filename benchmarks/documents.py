"""How fast PDFs are read, beside PDFium rendering every page at 150 dpi, and how a book scales.

Times are the processor's. Each measurement has a process of its own, and leaves out its start.
Run: python -m benchmarks.documents [FOLDER]    FOLDER holds PDFs, to be read besides the books.
"""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pypdfium2

import dtgui
from dtgui.progress import silent
from dtgui.sources.documents.pdf import cut_figures
from tests.made_up_documents import PdfPage, photo, write_pdf


def write_book(path: Path, length: int) -> None:
    """Pages full of text. Of every four, one has a photo and one a chart."""
    pages = []
    for number in range(length):
        page = PdfPage().text(60, 30, f"A Long Book {number + 1}", size=8)
        has_figure = number % 2 == 0
        for y in range(100, 440 if has_figure else 700, 56):
            page.prose(60, y, more=f"See Figure {number // 2 + 1}.")
        if number % 4 == 0:
            page.image(150, 460, photo(number, (1000, 750)), 300, 225)
        elif has_figure:
            page.chart(150, 560, seed=number)
        if has_figure:
            page.text(150, 690, f"Figure {number // 2 + 1}. What page {number + 1} shows.", size=8)
        pages.append(page)
    write_pdf(path, pages)


def read(path: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return len(cut_figures(path, Path(folder), silent)[0])


def import_all(paths: list[Path]) -> float:
    """The seconds of both processes, with the helper's start."""

    def spent() -> float:
        return sum(os.times()[:4])

    with tempfile.TemporaryDirectory() as folder, dtgui.Project(folder, "create") as project:
        start = spent()
        dtgui.import_sources(project, paths)
        return spent() - start


def render(path: Path) -> int:
    with closing(pypdfium2.PdfDocument(path)) as document:
        for page in document:
            page.render(scale=150 / 72)
            page.close()
        return len(document)


def measured(job: Callable[[Path], int], paths: list[Path]) -> tuple[int, float, float]:
    """What the job counted, its seconds, and the process's peak in MB."""
    start = time.process_time()
    count = sum(map(job, paths))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return count, time.process_time() - start, peak


def main() -> None:
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as scratch:
        sets = {folder: sorted(Path(folder).glob("*.pdf")) for folder in sys.argv[1:]}
        for length in (200, 2000):
            sets[f"book of {length}"] = [book := Path(scratch, f"{length}.pdf")]
            pool.submit(write_book, book, length).result()
        for name, paths in sets.items():
            figures, seconds, peak = pool.submit(measured, read, paths).result()
            pages, peer, _ = pool.submit(measured, render, paths).result()
            whole = pool.submit(import_all, paths).result()
            print(
                f"{name}: {pages} pages, {figures} pictures, {seconds:.1f} s, {peak:.0f} MB;"
                f" {pages / seconds:.0f} pages/s, {peer / seconds:.2f}× as fast as rendering;"
                f" the whole import {peer / whole:.2f}×"
            )


if __name__ == "__main__":
    main()
