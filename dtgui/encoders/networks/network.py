"""Running a network with onnxruntime, on a GPU if a provider for one is installed."""

import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from dtgui.encoders.networks.libraries import load_onnxruntime
from dtgui.errors import DtguiError
from dtgui.isolation import isolated
from dtgui.parallel import core_count
from dtgui.progress import Progress, silent

_CUDA, _DIRECT_ML, _CPU = "CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider"
_GPU_PROVIDERS = (_CUDA, "MIGraphXExecutionProvider", "ROCMExecutionProvider", _DIRECT_ML)
_loading, _redirecting = threading.Lock(), threading.Lock()


class Network(ABC):
    """Says where a graph comes from. A frozen dataclass, small enough to send with each call."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def graph(self, for_gpu: bool) -> bytes | Path:
        """An ONNX model with one input."""

    def fed(self, item: Any) -> np.ndarray:
        """The graph's input for one item, without the batch axis."""
        return item

    def vector(self, session: Any, feed: dict[str, np.ndarray]) -> np.ndarray:
        return session.run(None, feed)[0][0]

    def forget_graph(self) -> None:  # noqa: B027
        """Delete any saved copy of the graph, which has failed to load."""

    def load(self, progress: Progress = silent) -> None:
        self.run([], progress=progress)

    def run(
        self, items: Sequence[Any], cores: int | None = None, progress: Progress = silent
    ) -> list[np.ndarray]:
        """Each item runs alone, so that its vector never depends on the others."""
        return isolated(_run, self, items, cores or core_count(), progress=progress)


def graph_folder() -> Path:
    return platformdirs.user_cache_path("dtgui", appauthor=False) / "networks"


def gpu_providers() -> list[str]:
    available = load_onnxruntime().get_available_providers()
    return [name for name in _GPU_PROVIDERS if name in available]


def open_session(graph: bytes | Path, gpus: Sequence[str] = ()) -> Any:
    onnxruntime = load_onnxruntime()
    if _CUDA in gpus:
        onnxruntime.preload_dlls()  # pip puts CUDA and cuDNN where the system does not look
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # an item on each core beats all cores on one item
    options.enable_mem_pattern = _DIRECT_ML not in gpus  # which does not support it
    options.log_severity_level = 4  # failures are raised, and need not be printed as well
    return onnxruntime.InferenceSession(graph, options, [*gpus, _CPU])


@contextmanager
def _stdout_kept_clean() -> Iterator[None]:
    """onnxruntime prints a GPU's failures to stdout, where a command's results go."""
    with _redirecting, redirect_stdout(sys.stderr):
        yield


def _run(
    network: Network, items: Sequence[Any], cores: int, progress: Progress
) -> list[np.ndarray]:
    try:
        with _stdout_kept_clean() if gpu_providers() else nullcontext():
            with _loading:
                session, turn = _loaded(network)
            name = session.get_inputs()[0].name

            def vector(item: Any) -> np.ndarray:
                feed = {name: network.fed(item)[None]}
                with turn:
                    return network.vector(session, feed)

            with ThreadPoolExecutor(cores, "dtgui-network") as pool:
                return list(pool.map(vector, items))
    except Exception as error:
        if not _is_onnxruntime_error(error):
            raise
        raise DtguiError(f"{network.title} cannot be run. onnxruntime says: {error}") from error


@lru_cache(maxsize=4)
def _loaded(network: Network) -> tuple[Any, AbstractContextManager[Any]]:
    if gpus := gpu_providers():
        session = open_session(network.graph(for_gpu=True), gpus)
        # A provider whose driver is missing gives way to the CPU, which has a faster graph.
        if (used := session.get_providers()[0]) != _CPU:
            # DirectML forbids two calls at once on a session.
            return session, threading.Lock() if used == _DIRECT_ML else nullcontext()
    try:
        session = open_session(network.graph(for_gpu=False))
    except Exception as error:
        if not _is_onnxruntime_error(error):
            raise
        network.forget_graph()
        session = open_session(network.graph(for_gpu=False))
    return session, nullcontext()


def _is_onnxruntime_error(error: Exception) -> bool:
    return type(error).__module__.startswith("onnxruntime")  # they have no common base
