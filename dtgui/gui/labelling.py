"""Labelling the selection, by whichever key, chip, menu or drop."""

from collections.abc import Callable
from functools import partial

from dtgui.gui.session import Session
from dtgui.project.content import edits
from dtgui.project.content.label_groups import set_multiple
from dtgui.sources.record import label_key
from dtgui.wording import counted, quoted


def toggle(session: Session, category: int) -> None:
    _label(session, edits.toggle_label, category)


def add(session: Session, category: int) -> None:
    _label(session, edits.add_label, category)


def add_by_name(session: Session, name: str) -> None:
    for category in session.overview.categories.values():
        if label_key(category.name) == label_key(name):
            add(session, category.id)
            return
    ids, group = session.selection.ids, session.overview.group_id
    session.edit(edits.add_label_by_name, ids, name, group, done=partial(_tell, session))


def _label(session: Session, change: Callable, category: int) -> None:
    selection = session.selection
    if selection.ids:
        change = edits.accept_suggestions if category == selection.suggested_for else change
        session.edit(change, selection.ids, category, done=partial(_tell, session))
        selection.labelled.emit(category)


def _tell(session: Session, replaced: edits.Replaced) -> None:
    """No label that a person or a source gave goes in silence."""
    known = session.overview.all_categories
    if not (gone := [known[one] for one in replaced if one in known]):
        return
    group = next(one for one in session.overview.groups if one.id == gone[0].group)
    session.offered.emit(
        f"This took {quoted([one.name for one in gone[:5]])} off "
        f"{counted(sum(replaced.values()), 'image')}, as “{group.name}” allows one label an image. "
        "Undo brings it back.",
        [("Allow several", partial(session.edit, set_multiple, group, True))],
    )
