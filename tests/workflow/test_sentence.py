from datetime import date

import pytest

from dtgui import DtguiError
from dtgui.project.content.words import Names
from dtgui.workflow.search.sentence import read_sentence

NAMES = Names(
    range(2012, 2015),
    ["Lisbon, Lisboa, Portugal", "Évora, Portugal", "New York, United States"],
    [(1, "Shoes", 1, "type"), (2, "Casual Shoes", 1, "type"), (3, "boats", 2, "Keywords")],
)


def read(text, names=NAMES):
    return read_sentence(text, names, date(2014, 3, 1))


@pytest.mark.parametrize(
    ("text", "wanted", "titles"),
    [
        ("beach -people", "beach", ["people"]),
        ('-dogs, red  car -"parking lot" −żółty', "red car", ["dogs", "parking lot", "żółty"]),
        ("close-up at -5 °C - cold", "close-up at -5 °C - cold", []),
        ("sea -“blue sky", "sea", ["blue sky"]),
        ("Fruit without apples", "Fruit", ["apples"]),
        (
            "street with no parked cars or any people at night",
            "street at night",
            ["parked cars", "people"],
        ),
        ("man without a hat riding a horse", "man riding a horse", ["hat"]),
        ("beach, no people", "beach", ["people"]),
        ("sea without Lisbon", "sea", ["Lisbon"]),
        ('a "no parking" sign', "a no parking sign", []),
        ("perfume no 5, no-go", "perfume no 5, no-go", []),
        ("cachorro no parque", "cachorro no parque", []),
    ],
)
def test_a_minus_without_and_no_exclude(text, wanted, titles):
    assert (read(text).wanted, read(text).excluded) == (wanted, titles)


@pytest.mark.parametrize(
    ("text", "wanted", "values"),
    [
        ("June 2013", "", ["=2013-06"]),
        ("all my photos from Lisbon or Evora", "", ["=Lisbon", "=Évora"]),
        ("a picture of picture frames", "picture frames", []),
        ("boats lisbon 2019", "boats", ["=Lisbon", "=2019"]),
        ("dogs in EVORA, Portugal on 3rd Sept 2012", "dogs", ["=Évora, Portugal", "=2012-09-03"]),
        ("taxis in new york before May 5, 2013", "taxis", ["=New York", "<2013-05-05"]),
        ("last June's boats", "boats", ["=2013-06"]),
        ("yesterday, last month, this year", "", ["=2014-02-28", "=2014-02", "=2014"]),
        ("snow 2013-2014", "snow", ["=2013", "=2014"]),
        ("2013年6月 2013-06-12", "", ["=2013-06", "=2013-06-12"]),
        ("snow between 2013 and 2014", "snow", ["=2013", "=2014"]),
        ("from Dec to February 2013", "", ["=2012-12", "=2013-01", "=2013-02"]),
        ("sea June-July 2013", "sea", ["=2013-06", "=2013-07"]),
        ("between May 2013 and June 2013", "", ["=2013-05", "=2013-06"]),
        ("14/6/2013, 6/15/2013, 1.2.2013", "", ["=2013-06-14", "=2013-06-15", "=2013-02-01"]),
        ("1/2/2013 at 1/2000", "at 1/2000", ["=2013-02-01", "=2013-01-02"]),
        ("2013年6月的船", "船", ["=2013-06"]),
        ("2013-02-30 0/3/2013", "2013-02-30 0/3/2013", []),
        ("boats 06/2013", "boats", ["=2013-06"]),
        ("May", "", ["=2012-05", "=2013-05", "=2014-05"]),
        ("snow in march", "snow", ["=2012-03", "=2013-03", "=2014-03"]),
        (
            'a march, IMG_2013 XK-2000 2013-13 "Lisbon"',
            "a march, IMG_2013 XK-2000 2013-13 Lisbon",
            [],
        ),
    ],
)
def test_dates_and_places_become_filters(text, wanted, values):
    found = [cell.operator + cell.value for one in read(text).filters for cell in one.any_of]
    assert (read(text).wanted, found) == (wanted, values)


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("nice sunset, a sandy path of stones", []),
        ("boats in nice", ["Nice"]),
        ("nice 2013", ["Nice", "2013"]),
        ("Nice boats", ["Nice"]),
        ("boats sandy", ["Sandy"]),
        ("boats but not in Nice", ["Not Nice"]),
        ("boats -2013 except June 2012", ["Not 2013", "Not June 2012"]),
    ],
)
def test_an_everyday_word_is_no_place_and_not_turns_a_filter_round(text, titles):
    names = Names(NAMES.years, ["Nice, France", "Sandy, England", "Of, Turkey"], [])
    assert [one.title for one in read(text, names).filters] == titles


def test_only_what_the_project_has_is_a_filter():
    assert not read("Lisbon 2012 shoes", Names(range(0), [], [])).filters


def test_a_category_among_other_words_is_a_filter_and_stays_in_the_sentence():
    sentence = read("red casual shoe boats")
    assert sentence.wanted == "red casual shoe boats"
    assert [one.title for one in sentence.filters] == ["Casual Shoes"]
    assert not read("shoes").filters


@pytest.mark.parametrize(
    ("text", "rests"),
    [
        ("boats in Lisbon 2019", ["boats 2019", "boats in Lisbon"]),
        ("red shoes -laces", ['red "shoes" -laces', "red shoes"]),
        ("fruit without apples or pears", ["fruit without pears", "fruit without apples"]),
        ("no parking", ['"no parking"']),
    ],
)
def test_each_filter_can_be_taken_off_alone(text, rests):
    assert [one.rest for one in read(text).filters] == rests
    assert [len(read(rest).filters) for rest in rests] == [len(rests) - 1] * len(rests)


def test_too_many_exclusions_are_refused():
    with pytest.raises(DtguiError, match="at most 10"):
        read(" ".join(f"-word{number}" for number in range(11)))
