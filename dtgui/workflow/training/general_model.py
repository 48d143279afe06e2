"""The general model alone: a run that needs no training, which is ED on SigLIP 2's features."""

from dataclasses import replace
from datetime import datetime

from dtgui.encoders.image.catalogue import GENERAL_FEATURES, new_encoder
from dtgui.progress import Progress
from dtgui.project.content.samples import Samples
from dtgui.project.project import Project
from dtgui.project.runs.registry import list_runs, register, untrained_run
from dtgui.project.runs.run import Recipe, Run
from dtgui.workflow.training.training_set import encoder_for


def add_general_model(project: Project, progress: Progress) -> Run:
    """Fetch the model and list its run, which is active if it is the only one.

    The features are extracted on first use, so those that are done can be searched meanwhile.
    """
    project.require_writable()
    new_encoder(GENERAL_FEATURES).prepare(progress)
    stored, _ = encoder_for(project, Recipe(GENERAL_FEATURES, "ed"), Samples.of(()), progress)
    runs = list_runs(project)
    listed = (run for run in runs if run.features_key == stored.id and not run.learned)
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    new = replace(untrained_run(GENERAL_FEATURES, stored.id), date=now)
    return next(listed, None) or register(project, [new], activate_last=not runs)[0]
