import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtgui.encoders.text.languages import LANGUAGES
from dtgui.encoders.text.tfidf import TextEncoder
from dtgui.encoders.text.words import split_words
from dtgui.errors import DtguiError


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Two DOGS, a close-up_shot", ["two", "dogs", "a", "close", "up", "shot"]),
        ("Cafe\u0301 ＣＡＦÉ hy\u00adphen", ["café", "café", "hyphen"]),
        ("红苹果iPhone", ["红苹", "苹果", "红", "苹", "果", "iphone"]),
        ("ねこ。カメラ", ["ねこ", "カメ", "メラ"]),
        ("แมวดี", ["แม", "มว", "วดี"]),
        ("काली बिल्ली", ["काली", "बिल्ली"]),
        ("x" * 41, []),
    ],
)
def test_words_of_each_script(text, words):
    assert split_words(text) == words


@pytest.mark.parametrize(
    ("language", "taught", "asked"),
    [
        ("english", "ponies", "Pony"),
        ("german", "Häuser", "Haus"),
        ("french", "chevaux", "cheval"),
        ("russian", "кошки", "кошка"),
        ("english", "一只黑猫在睡觉", "黑猫"),
    ],
)
def test_another_form_of_a_word_finds_its_text(language, taught, asked):
    encoder = TextEncoder(language).fit([taught, "zebra"])
    overlaps = encoder.encode([taught, "zebra"]) @ encoder.encode([asked]).T
    assert (overlaps.toarray().ravel() > 0).tolist() == [True, False]


@pytest.mark.parametrize(
    ("language", "texts", "asked", "dropped"),
    [
        ("polish", ["Czarne koty śpią na kanapie", "Pies biegnie przez łąkę"], "kotów", "przez"),
        ("german", ["Alte Häuser an der Straße", "Ein Hund läuft im Garten"], "Haus", "der"),
        ("russian", ["Чёрные кошки спят на диване", "Собака бежит по полю"], "кошка", "на"),
        ("chinese", ["一只黑色的猫在睡觉", "草地上奔跑的小狗"], "黑猫", "的猫"),
        ("english", ["ponies", "the zebra"], "pony", "the"),
    ],
)
def test_the_language_is_detected_and_kept(language, texts, asked, dropped):
    encoder = TextEncoder.restore(TextEncoder("auto").fit(texts).arrays())
    overlaps = encoder.encode(texts) @ encoder.encode([asked]).T
    assert encoder.language == language
    assert (overlaps.toarray().ravel() > 0).tolist() == [True, False]
    assert dropped not in encoder.words


def test_a_vocabulary_from_before_its_language_had_stop_words_keeps_them():
    arrays = TextEncoder("none").fit(["на", "кот"]).arrays() | {"language": np.array("russian")}
    assert TextEncoder.restore(arrays).encode(["на"]).nnz == 1


def test_every_language_can_be_used_and_others_are_refused():
    assert all(TextEncoder(name).fit(["zebra"]).words == ["zebra"] for name in LANGUAGES)
    with pytest.raises(DtguiError, match="Unknown language 'klingon'"):
        TextEncoder("klingon")


def test_words_are_shown_as_most_often_written_and_only_function_words_are_dropped():
    encoder = TextEncoder().fit(["the ponies", "ponies on fire", "a pony and a computer"])
    assert encoder.words == ["computer", "fire", "ponies"]
    assert encoder.unknown_words("The Unicorns and a pony, unicorns") == ["unicorns"]


def test_a_t_shirt_is_no_shirt_except_to_a_vocabulary_from_format_1():
    encoder = TextEncoder().fit(["T-shirt", "tshirts", "shirt", "rock-n-roll"])
    assert encoder.words == ["n", "rock", "roll", "shirt", "tshirt"]
    earlier = {name: one for name, one in encoder.arrays().items() if name != "joins_initials"}
    assert TextEncoder.restore(earlier).encode(["t-shirt"]).indices.tolist() == [3]


def test_weights_are_sublinear_and_favour_rare_words():
    encoder = TextEncoder().fit(["cat dog", "cat"])
    expected = [[1 + np.log(3), 1 + np.log(3 / 2)], [0, 0]]
    np.testing.assert_allclose(encoder.encode(["cat cat cat dog", ""]).toarray(), expected, 1e-6)


def test_a_word_of_one_text_counts_only_in_a_small_collection():
    assert TextEncoder().fit(["cat"] * 5 + ["dog"]).words == ["cat", "dog"]
    assert TextEncoder().fit(["cat"] * 60 + ["dog"]).words == ["cat"]


def test_texts_without_words_are_refused():
    with pytest.raises(DtguiError, match="no text to learn from"):
        TextEncoder().fit(["", "the ...", "?"])


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(), max_size=4))
def test_a_stored_vocabulary_encodes_any_text_as_before(texts):
    texts = [*texts, "zebra"]
    encoder = TextEncoder().fit(texts)
    restored = TextEncoder.restore(encoder.arrays())
    assert restored.words == encoder.words
    assert np.array_equal(restored.encode(texts).toarray(), encoder.encode(texts).toarray())
