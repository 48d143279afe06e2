"""The commands that apply an exported metric or model."""

from argparse import Namespace
from pathlib import Path

from dtgui.cli.console import plain, print_rows, showing_progress, tell
from dtgui.encoders.image.supplied import SuppliedVectors
from dtgui.errors import DtguiError
from dtgui.model.metric import Metric
from dtgui.model.metric_file import load_metric
from dtgui.progress import Progress
from dtgui.project.content.files import checksum
from dtgui.wording import counted
from dtgui.workflow.index.embedding_files import embed_files, label_files


def embed(arguments: Namespace) -> None:
    output = arguments.output
    _require_apart(output, [arguments.metric, *arguments.sources])
    if output.suffix.lower() != ".npz":
        raise DtguiError(f"The name {output.name} must end in .npz.")
    metric = load_metric(arguments.metric)
    parts = getattr(metric.extractor, "parts", [metric.extractor])
    _require_apart(output, [part.file for part in parts if isinstance(part, SuppliedVectors)])
    with showing_progress() as progress:
        if arguments.scheduler is None:
            count, skipped = embed_files(metric, arguments.sources, output, progress)
        else:
            count, skipped = _on_cluster(arguments, metric, progress)
    for name, reason in skipped:
        tell(f"Skipped {name}: {reason}")
    print(f"Wrote {counted(count, 'vector')} of {metric.dimensions} numbers to {plain(output)}.")


def label(arguments: Namespace) -> None:
    model = load_metric(arguments.model)
    with showing_progress() as progress:
        rows, skipped = label_files(model, arguments.sources, progress)
    for name, reason in skipped:
        tell(f"Skipped {name}: {reason}")
    print_rows(rows, arguments.json)


def _require_apart(output: Path, inputs: list[Path]) -> None:
    if output.resolve() in {path.resolve() for path in inputs}:
        raise DtguiError(f"{output} is one of the inputs. Choose another name for the output.")


def _on_cluster(
    arguments: Namespace, metric: Metric, progress: Progress
) -> tuple[int, list[tuple[str, str]]]:
    if not arguments.scheduler.strip():  # Dask would choose a cluster of its own
        raise DtguiError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        from dtgui.workflow.index.embedding_cluster import embed_on_cluster
    except ImportError as error:
        raise DtguiError("--scheduler needs an extra package: pip install distributed") from error
    digest = checksum(arguments.metric)
    return embed_on_cluster(
        arguments.scheduler, metric, digest, arguments.sources, arguments.output, progress
    )
