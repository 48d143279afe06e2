"""The user's own keywords, for the images that have no words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from dtgui.encoders.text.keywords import keyword_table
from dtgui.encoders.text.languages import AUTO, detect_language, stop_words
from dtgui.errors import DtguiError
from dtgui.project.content.categories import list_categories
from dtgui.project.content.label_groups import LabelGroup, group_known_as, list_groups
from dtgui.project.content.predictions import KEYWORD_GROUP, group_labels
from dtgui.project.project import Project
from dtgui.project.settings import setting
from dtgui.scoring.labelling.keywords import KeywordModel
from dtgui.scoring.word_model import MOST_PAIRS
from dtgui.workflow.curation.predicting.predictions import Predictions
from dtgui.workflow.curation.predicting.views import ImageViews

KEYWORDS_EACH = 5


def keyword_group(project: Project) -> LabelGroup | None:
    with project.reading() as connection:
        known = group_known_as(connection, KEYWORD_GROUP)
    return next((group for group in list_groups(project) if group.id == known), None)


def predict_keywords(
    views: ImageViews, count: int | None = None, most_images: int | None = None
) -> Predictions:
    """For the images with neither text nor a label in the keywords' group, or a sample of them."""
    index, project = views.index, views.index.project
    group = keyword_group(project)
    labels = group_labels(project, group.id if group else None)
    tagged = np.isin(index.ids, labels.known[0])
    wordless = ~(views.has_text | tagged | np.isin(index.ids, labels.predicted[0]))
    rows = views.first_of(views.has_text | tagged, MOST_PAIRS)
    names = {one.id: one.name for one in list_categories(project)}
    tags: dict[int, list[str]] = {image: [] for image in index.ids[rows].tolist()}
    for image, category in zip(*labels.known, strict=True):
        tags.get(image, []).append(names[category])
    texts = [index.samples[row].text for row in rows]
    words, has = keywords_of(project, texts, [*tags.values()], fewest=1)
    if not words:
        raise DtguiError(
            "There are no keywords to learn from. Give some images a text, or labels in a group "
            f"“{KEYWORD_GROUP}”."
        )
    model = KeywordModel(views.points(rows), views.unseen_points(rows), has, views.tick)
    asked = views.first_of(wordless, most_images or len(wordless))
    found = Predictions.gather(
        group.name if group else KEYWORD_GROUP,
        True,
        words,
        index.ids,
        asked,
        lambda part: model.propose(views.points(part), count or KEYWORDS_EACH),
        views.progress,
    )
    return replace(found, weight=wordless.sum() / max(len(asked), 1))


def keywords_of(
    project: Project, texts: Sequence[str], tags: Sequence[Iterable[str]], fewest: int
) -> tuple[list[str], sparse.csr_array]:
    """`keyword_table`, in the project's language."""
    language = setting(project, "language")
    language = detect_language(texts) if language == AUTO else language
    return keyword_table(texts, tags, set(stop_words(language)), fewest)
