"""Embedding image files on a Dask cluster. Importing this needs the extra `dask`."""

import hashlib
import shutil
import uuid
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import cast

import numpy as np
from distributed import Client, Future, KilledWorker, WorkerPlugin, get_worker, wait

from dtgui.batches import chunks, in_batches
from dtgui.errors import DtguiError
from dtgui.imaging.decode import ImageError
from dtgui.model.metric import Metric
from dtgui.progress import Progress, Step, silent
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content.files import stamp
from dtgui.workflow.index.embedding_files import Outcomes, embed_files

PART_IMAGES = 256  # the work that is lost with a worker's task
_PARTS_IN_FLIGHT = 1000
_CONNECT_SECONDS = 10


class _MetricHolder(WorkerPlugin):
    """The scheduler gives it to every worker, also to one that joins later."""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric


def embed_on_cluster(
    address: str,
    metric: Metric,
    digest: str,
    sources: Sequence[Path],
    target: Path,
    progress: Progress = silent,
) -> tuple[int, list[tuple[str, str]]]:
    """As `embed_files`. Until it ends, vectors are kept beside `target` for the next try.

    `digest` is that of the metric's file, so that no other metric goes on from them.
    """
    folder = target.with_name(f"{target.name}.{digest[:12]}.parts")
    store = VectorStore(folder, metric.dimensions)
    outcomes = partial(_outcomes, address, metric, store, progress)
    result = embed_files(metric, sources, target, progress, outcomes)
    shutil.rmtree(folder, ignore_errors=True)
    return result


def _outcomes(
    address: str, metric: Metric, store: VectorStore, progress: Progress, files: list[str]
) -> Outcomes:
    places = [str(Path(name).absolute()) for name in files]
    batches = in_batches(places, "Checking files", progress)
    keys = np.array([_key(place) for batch in batches for place in batch], "S32")
    due, failures = np.flatnonzero(store.slots(keys) < 0), dict[int, ImageError]()
    parts = [due[part] for part in chunks(len(due), PART_IMAGES)]
    with _connected(address, metric) as (client, holder):
        for rows, results in _finished(client, holder, places, parts, progress):
            found = dict(zip(rows.tolist(), results, strict=True))
            failures |= {row: one for row, one in found.items() if isinstance(one, ImageError)}
            if usable := [row for row in found if row not in failures]:
                store.add(keys[usable], np.stack([found[row] for row in usable]))
    slots = store.slots(keys)
    for part in chunks(len(files)):
        vectors = iter(store.take(slots[part][slots[part] >= 0]))
        for row in range(part.start, part.stop):
            yield failures[row] if slots[row] < 0 else next(vectors)


def _finished(
    client: Client, holder: str, places: list[str], parts: list[np.ndarray], progress: Progress
) -> Generator[tuple[np.ndarray, list], None, None]:
    """Each part with its results, as it ends. Dask gives a lost worker's parts to the others."""
    waiting, running = iter(parts), dict[Future, np.ndarray]()
    done, total = 0, sum(map(len, parts))
    while done < total:
        for rows in islice(waiting, _PARTS_IN_FLIGHT - len(running)):
            running[client.submit(_embedded, holder, [places[row] for row in rows])] = rows
        stage = "Embedding on the cluster" if client.nthreads() else "Waiting for a Dask worker"
        progress(Step(stage, done, total))
        with client.as_current(), suppress(TimeoutError):
            wait(list(running), timeout=0.5, return_when="FIRST_COMPLETED")
        for future in [one for one in running if one.done()]:
            yield running[future], future.result()
            done += len(running.pop(future))


@contextmanager
def _connected(address: str, metric: Metric) -> Iterator[tuple[Client, str]]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DtguiError(f"Cannot reach a Dask scheduler at {address}: {error}.") from error
    holder = f"dtgui-{uuid.uuid4().hex}"
    try:
        client.register_plugin(_MetricHolder(metric), holder)
        yield client, holder
    except ImportError as error:
        raise DtguiError(f"Every Dask worker needs this version of dtgui: {error}.") from error
    except (OSError, CancelledError, KilledWorker) as error:
        raise DtguiError(
            f"The cluster failed ({error}). Run the same command again to go on from here."
        ) from error
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(holder)
        client.close()


def _embedded(holder: str, places: list[str]) -> list:
    """Runs on a worker."""
    metric = cast(_MetricHolder, get_worker().plugins[holder]).metric
    metric.extractor.prepare(silent)
    return list(metric.embed_each(places))


def _key(place: str) -> str:
    """Another once the file has changed."""
    return hashlib.sha256(ascii((place, stamp(place))).encode()).hexdigest()[:32]
