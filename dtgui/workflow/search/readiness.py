"""Which run answers a search, and making the general model ready where the project has none."""

from dtgui.encoders.image.catalogue import has_text_tower, new_encoder
from dtgui.errors import DtguiError
from dtgui.progress import Progress
from dtgui.project.content.samples import Samples
from dtgui.project.project import Project
from dtgui.project.runs.choice import choose_run, likeliest_run
from dtgui.project.runs.encoders import StoredEncoder, list_encoders
from dtgui.project.runs.registry import list_runs, runs_and_active
from dtgui.project.runs.run import Recipe, Run
from dtgui.workflow.index.run_files import load_text_encoder
from dtgui.workflow.training.training_set import encoder_for

GENERAL_FEATURES = "siglip2"


def reads_words(run: Run) -> bool:
    return run.landmarks > 0 or has_text_tower(run.features)


def lacks_words(project: Project, run: Run, text: str) -> bool:
    """Whether the text has words that mean nothing to a run which reads words."""
    if not text or has_text_tower(run.features):
        return False
    return bool(load_text_encoder(project, run).unknown_words(text))


def run_for_search(project: Project, text: str) -> Run | None:
    """The active run, or the one most like it that can read the text."""
    runs, active = runs_and_active(project)
    if not text.strip():
        return likeliest_run(runs, active) or _unlisted_general_run(project)
    learned = likeliest_run(runs, active, lambda run: run.uses_text and reads_words(run))
    if learned is not None and has_text_tower(learned.features):
        return learned
    general = likeliest_run(runs, active, lambda run: has_text_tower(run.features))
    general = general or _unlisted_general_run(project)
    if learned is None or general is None:
        return learned or general
    begun = (project.cache / "features" / general.features_key).exists()
    return (
        general if general == active or (begun and lacks_words(project, learned, text)) else learned
    )


def run_or_general_model(project: Project) -> Run:
    """The active run or, before any training, the general model if a search has made it ready."""
    if list_runs(project):
        return choose_run(project)
    if general := _unlisted_general_run(project):
        return general
    raise DtguiError(
        f"{project.name} has no metric yet. Train one first. If its images have no text, "
        f"train with “--features {GENERAL_FEATURES} --method ed”."
    )


def add_general_model(project: Project, progress: Progress) -> Run:
    """Fetch SigLIP 2, and list it among the project's encoders so that its features are kept.

    No run is added, and the active one stays. The features are extracted on first use.
    """
    project.require_writable()
    new_encoder(GENERAL_FEATURES).prepare(progress)
    return _baseline(
        encoder_for(project, Recipe(GENERAL_FEATURES, "ed"), Samples.of(()), progress)[0]
    )


def _unlisted_general_run(project: Project) -> Run | None:
    """ED on features with a text tower, which are listed as soon as their extraction starts."""
    listed = (one for one in reversed(list_encoders(project)) if has_text_tower(one.features))
    return next(map(_baseline, listed), None)


def _baseline(encoder: StoredEncoder) -> Run:
    return Run(encoder.id, "ed", encoder.features, encoder.id, False, "ed")
