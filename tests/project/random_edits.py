"""Any edit that a user can make, chosen by a seeded generator."""

from contextlib import suppress

from dtgui.errors import DtguiError
from dtgui.project import settings
from dtgui.project.content import categories, edits, split
from dtgui.project.content.files import known_files

_WORDS = ("owl", "Owl ", "it's", 'a "b"; c', "猫", "=1+1", "two\nlines", "nul\0", "NULL", "")


def random_edit(project, rng):
    """`rng` is a `random.Random`. An edit that is refused changes nothing."""
    everyone = sorted(file.id for file in known_files(project).values())
    some = rng.sample(everyone, rng.choice((1, 1, 3, 20)))
    existing = [one.id for one in categories.list_categories(project)] or [0]
    one, other, word = rng.choice(existing), rng.choice(existing), rng.choice(_WORDS)
    edit, *arguments = rng.choice(
        [
            (edits.toggle_label, some, one),
            (edits.add_label, some, one),
            (edits.add_label_by_name, some, word),
            (edits.remove_label, some, one),
            (edits.accept_suggestions, some, one),
            (edits.reject_suggestions, some, one),
            (edits.set_text, some[0], word),
            (edits.remove_images, some),
            (edits.restore_images, some),
            (categories.add_category, word),
            (categories.rename_category, one, word),
            (categories.recolour_category, one, f"#{rng.randrange(2**24):06x}"),
            (categories.set_shortcut, one, rng.choice("123Q")),
            (categories.merge_categories, one, other),
            (categories.delete_category, one),
            (split.move_to_side, some, rng.random() < 0.5),
            (split.set_held_out_share, rng.random()),
            (settings.set_language, rng.choice(("english", "german"))),
        ]
    )
    with suppress(DtguiError):
        edit(project, *arguments)
