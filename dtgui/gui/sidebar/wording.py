"""A filter in words."""

from pathlib import PurePosixPath

from dtgui.project.content.listing.filters import Filter
from dtgui.workflow.overview import Overview

FILTER_TITLES = {
    "all": "All images",
    "unlabelled": "Unlabelled",
    "predicted": "Predicted",
    "held_out": "Held out",
    "training": "Training",
    "last_import": "Last import",
    "no_text": "Without text",
    "missing": "Missing from disk",
    "removed": "Removed",
    "skipped": "Skipped files",
}


def heading_of(chosen: Filter, overview: Overview) -> str:
    """What is marked in the sidebar's two lists."""
    title = FILTER_TITLES[chosen.show]
    if (category := overview.categories.get(chosen.category or 0)) is None:
        return title
    return category.name if chosen.show == "all" else f"{category.name}, {title.lower()}"


def conditions_of(chosen: Filter) -> dict[tuple[str, str], str]:
    """The filter's further conditions, each by its field and its column."""
    conditions = {("where", column): f"{column}: {value}" for column, value in chosen.where}
    if chosen.folder:
        conditions["folder", ""] = f"Folder: {PurePosixPath(chosen.folder).name}"
    if chosen.words.strip():
        conditions["words", ""] = f"Text: {chosen.words.strip()}"
    return conditions


def describe(chosen: Filter, overview: Overview) -> str:
    conditions, heading = list(conditions_of(chosen).values()), heading_of(chosen, overview)
    plain = chosen.show == "all" and chosen.category is None
    return ", ".join(conditions if plain and conditions else [heading, *conditions])
