"""Finding a phrase that is too rare to learn, such as a part number, in the images' own texts."""

from dtgui.encoders.text.words import split_words
from dtgui.project.content.samples import Samples

RARE = 5  # texts. What more of them say is better judged by the pictures


def rows_that_say(samples: Samples, phrase: str) -> list[int]:
    """The images whose text has the phrase word for word, if they are few."""
    words, typed, rows = set(split_words(phrase)), phrase.lower(), []
    for row, text in enumerate(samples.texts):
        # The second test keeps "cat" from being found in "category".
        if typed in text.lower() and words.issubset(split_words(text)):
            rows.append(row)
            if len(rows) > RARE:
                return []
    return rows if words else []
