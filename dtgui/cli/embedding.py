"""The command that applies an exported metric."""

from argparse import Namespace

from dtgui.cli.console import plain, showing_progress, tell
from dtgui.errors import DtguiError
from dtgui.model.metric_file import load_metric
from dtgui.wording import counted
from dtgui.workflow.index.embedding_files import embed_files


def embed(arguments: Namespace) -> None:
    output = arguments.output
    if output.resolve() in {path.resolve() for path in (arguments.metric, *arguments.sources)}:
        raise DtguiError(f"{output} is one of the inputs. Choose another name for the output.")
    if output.suffix.lower() != ".npz":
        raise DtguiError(f"The name {output.name} must end in .npz.")
    metric = load_metric(arguments.metric)
    with showing_progress() as progress:
        count, skipped = embed_files(metric, arguments.sources, output, progress)
    for name, reason in skipped:
        tell(f"Skipped {name}: {reason}")
    print(f"Wrote {counted(count, 'vector')} of {metric.dimensions} numbers to {plain(output)}.")
