"""Labelling the selection, by whichever key, chip, menu or drop."""

from dtgui.gui.session import Session
from dtgui.project.content import edits
from dtgui.sources.record import label_key


def toggle(session: Session, category: int) -> None:
    selection = session.selection
    if selection.ids:
        suggested = category == selection.suggested_for
        session.edit(
            edits.accept_suggestions if suggested else edits.toggle_label, selection.ids, category
        )


def add(session: Session, category: int) -> None:
    selection = session.selection
    if selection.ids:
        suggested = category == selection.suggested_for
        session.edit(
            edits.accept_suggestions if suggested else edits.add_label, selection.ids, category
        )


def add_by_name(session: Session, name: str) -> None:
    for category in session.overview.categories.values():
        if label_key(category.name) == label_key(name):
            add(session, category.id)
            return
    session.edit(edits.add_label_by_name, session.selection.ids, name, session.overview.group_id)
