"""The label groups that a recipe learns from, with their labels on training images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dtgui.errors import DtguiError, warn
from dtgui.project.content.labels.label_groups import LabelGroup, choose_group
from dtgui.project.content.sample_table import Sample, Samples
from dtgui.project.content.samples import training_labels
from dtgui.project.content.split import split_without_text
from dtgui.project.project import Project
from dtgui.project.runs.recipe import Recipe
from dtgui.project.settings import setting


@dataclass(frozen=True)
class LabelSource:
    group: LabelGroup
    weight: float
    examples: dict[Sample, tuple[int, ...]]  # with their categories

    def indicators(self, samples: Sequence[Sample]) -> sparse.csr_array:
        """A row for each sample, with a one for each of its categories."""
        own = [self.examples[sample] for sample in samples]
        _, columns = np.unique(np.concatenate(own), return_inverse=True)
        starts = np.cumsum([0, *map(len, own)])
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))


def make_training_side(project: Project, recipe: Recipe, samples: Samples) -> bool:
    """A project with no text holds every image out, and needs a split to learn from labels."""
    if recipe.everything or samples.has_text.any() or not samples.held_out.all():
        return False
    if not _groups(project, recipe) or setting(project, "draw_without_text"):
        return False
    split_without_text(project)
    warn(
        "No image has text, so all were held out. They are now split at random, with "
        f"{setting(project, 'held_out_share'):.0%} held out for the figures."
    )
    return True


def label_sources(project: Project, recipe: Recipe, samples: Samples) -> list[LabelSource]:
    sources = []
    for group, weight in _groups(project, recipe).items():
        examples = training_labels(project, group.id, samples, recipe.everything)
        if len(set(examples.values())) < 2:
            raise DtguiError(
                f"Learning from “{group.name}” needs training images in at least two of its "
                "categories. Held-out images teach nothing: label training images, move labelled "
                "ones to training, or train on everything."
            )
        sources.append(LabelSource(group, weight, examples))
    return sources


def _groups(project: Project, recipe: Recipe) -> dict[LabelGroup, float]:
    found = ((choose_group(project, name), recipe.learn_from[name]) for name in recipe.groups)
    return {group: weight for group, weight in found if group is not None}
