import io
import json

import openpyxl
import pytest

from dtgui.errors import DtguiError
from dtgui.sources.record import Columns, label_key

PAIRS = {"a.jpg": "A red bird, singing; loudly", "b.jpg": "A boat on the lake"}
CLEAN = 'image,text\npics/a.jpg,"A red bird, singing; loudly"\npics/b.jpg,A boat on the lake\n'
ROWS = [{"file_name": f"pics/{name}", "caption": text} for name, text in PAIRS.items()]


@pytest.fixture(autouse=True)
def _images(folder):
    folder.images("pics/a.jpg", "pics/b.jpg")


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Un café crème près de la fenêtre", "utf-8"),
        ("Un café crème près de la fenêtre", "utf-8-sig"),
        ("Un café crème près de la fenêtre", "utf-16"),
        ("Un café crème près de la fenêtre", "cp1252"),
        ("Чёрный кот спит на окне", "cp1251"),
        ("一只黑色的猫坐在窗台上", "gbk"),
    ],
)
def test_every_common_encoding_gives_the_same_words(folder, words, encoding):
    folder.write("pairs.csv", f"image,text\npics/a.jpg,{words}\n", encoding)
    folder.write("pics/b.txt", words, encoding)
    assert folder.texts() == {"a.jpg": words, "b.jpg": words}


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        'image;text\npics/a.jpg;"A red bird, singing; loudly"\npics/b.jpg;A boat on the lake\n',
        "image\ttext\npics/a.jpg\tA red bird, singing; loudly\npics/b.jpg\tA boat on the lake\n",
        "My photos, spring 2024\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.replace("image,text", "Image,Text"),
        CLEAN.replace("image,text", " FILE_NAME , Caption "),
        CLEAN.replace("pics/", "pics\\"),
        CLEAN.replace("pics/", "C:\\Users\\Ann\\pics\\"),
        CLEAN.replace("pics/a.jpg", "PICS/A.JPG"),
        CLEAN.replace("pics/", ""),
        CLEAN.replace('"', ""),
        CLEAN.replace("image,text\n", ""),
    ],
)
@pytest.mark.parametrize("name", ["pairs.csv", "PAIRS.TSV", "captions.txt"])
def test_a_table_as_people_save_it_gives_the_clean_pairs(folder, table, name):
    folder.write(name, table)
    assert folder.texts(name) == PAIRS
    assert not folder.reasons(name)


def test_several_rows_for_one_image_give_one_image_with_all_its_text(folder):
    folder.write("Flickr8k.token.txt", "a.jpg#0\tA bird , red .\na.jpg#1\tIt sings .\n")
    [record] = folder.scan("Flickr8k.token.txt").records
    assert (record.image.name, record.text) == ("a.jpg", "A bird , red .\nIt sings .")


def test_spellings_of_a_label_are_one_category(folder):
    folder.write("t.csv", "image,labels\npics/a.jpg,Bird;bird \npics/b.jpg, BIRD\n")
    labels = [record.labels for record in folder.scan("t.csv").records]
    assert [tuple(map(label_key, names)) for names in labels] == [("bird",), ("bird",)]


@pytest.mark.parametrize(
    ("header", "cells", "role", "answer"),
    [
        ("left,right,text", "pics/a.jpg,pics/b.jpg,A bird", "image", Columns(image="right")),
        ("image,x,y", "pics/b.jpg,A big red bird,By Ann B Lee", "text", Columns(text=("x",))),
        ("image,text,class,label", "pics/b.jpg,A,bird,red", "labels", Columns(labels="class")),
        ("image,text,one,two", "pics/b.jpg,A,train,test", "split", Columns(split="two")),
    ],
)
def test_columns_that_read_two_ways_ask_and_take_the_answer(folder, header, cells, role, answer):
    path = folder.write("t.csv", f"{header}\n{cells}\n")
    found = folder.scan("t.csv")
    assert not found.records
    assert found.tables[0].undecided == (role,)
    assert f"Which column holds the {role}" in found.tables[0].question
    assert list(folder.texts("t.csv", columns=answer)) == ["b.jpg"]
    assert list(folder.texts("t.csv", columns_by_table={path: answer})) == ["b.jpg"]


def test_a_column_that_is_not_there_is_named(folder):
    folder.write("t.csv", CLEAN)
    with pytest.raises(DtguiError, match=r"t\.csv has no column “photo”"):
        folder.scan("t.csv", columns=Columns(image="photo"))


def test_two_tables_each_give_the_chosen_columns_that_they_have(folder):
    folder.images("1.jpg", "2.jpg")
    folder.write("words.csv", "image,text,labels\n1.jpg,A red cap,x\n2.jpg,A blue cap,y\n")
    folder.write("fields.csv", "image,type,colour\n1.jpg,Caps,Red\n2.jpg,Caps,Blue\n")
    for text in (None, ("text",)):
        found = folder.scan(columns=Columns(text=text, labels=("type",)))
        first = [one for one in found.records if one.image.name == "1.jpg"]
        assert [(one.text, one.labels, dict(one.groups)) for one in first] == [
            ("", (), {"type": ("Caps",)}),
            ("A red cap", (), {}),
        ]
        assert not found.skipped
    with pytest.raises(DtguiError, match="No table has a column “size”"):
        folder.scan(columns=Columns(labels=("type", "size")))


def test_a_table_of_fields_needs_no_choice_of_text(folder):
    folder.images(*(f"{n}.jpg" for n in range(4)))
    rows = (f"{n}.jpg,Caps,{('Red', 'Blue')[n % 2]}" for n in range(4))
    folder.write("fields.csv", "\n".join(("image,type,colour", *rows)))
    first = folder.scan("fields.csv").records[0]
    assert (first.text, first.columns) == ("", {"type": "Caps", "colour": "Red"})


def test_missing_and_remote_images_are_reported_and_the_rest_goes_on(folder):
    folder.write("t.csv", CLEAN + "pics/c.jpg,Gone\nhttps://example.invalid/d.jpg,Far\n")
    assert folder.texts("t.csv") == PAIRS
    reasons = folder.reasons("t.csv")
    assert reasons["pics/c.jpg"] == "the file is missing"
    assert "nothing is downloaded" in reasons["https://example.invalid/d.jpg"]


def test_a_table_of_texts_gives_texts_alone(folder):
    folder.write("t.csv", "id,text\n1,Birds sing\n2,Boats float\n")
    found = [(record.image, record.text) for record in folder.scan("t.csv").records]
    assert found == [(None, "Birds sing"), (None, "Boats float")]


@pytest.mark.parametrize(
    "value",
    [
        ROWS,
        {"version": 1, "tags": [{"id": 1}] * 3, "data": ROWS},
        {"result": {"items": ROWS}},
        PAIRS,
        {name: [text] for name, text in PAIRS.items()},
        {name: {"caption": text, "width": 3} for name, text in PAIRS.items()},
        {str(number): row for number, row in enumerate(ROWS)},
        {"image": list(PAIRS), "text": list(PAIRS.values())},
        {"image": dict(enumerate(PAIRS)), "text": dict(enumerate(PAIRS.values()))},
        {"columns": ["image", "text"], "index": [0, 1], "data": list(PAIRS.items())},
        list(PAIRS.items()),
        {"train": ROWS[:1], "test": ROWS[1:]},
        {
            "images": [
                {"filename": name, "sentences": [{"raw": text, "tokens": text.split(), "id": 1}]}
                for name, text in PAIRS.items()
            ]
        },
    ],
)
@pytest.mark.parametrize("name", ["pairs.json", "pairs.jsonl"])
def test_json_in_its_usual_shapes(folder, value, name):
    folder.write(name, json.dumps(value, indent=1))
    assert folder.texts(name) == PAIRS


@pytest.mark.parametrize("name", ["metadata.jsonl", "metadata.json"])
def test_json_lines_under_either_name(folder, name):
    folder.write(name, "\r\n\r\n".join(map(json.dumps, ROWS)), "utf-16")
    assert folder.texts() == PAIRS


def test_a_broken_json_line_is_named_and_spoils_no_other(folder):
    folder.write("t.jsonl", f'{json.dumps(ROWS[0])}\n{{"file_name": \n{json.dumps(ROWS[1])}\n')
    assert folder.texts("t.jsonl") == PAIRS
    assert "not valid JSON" in folder.reasons("t.jsonl")["line 2"]


def test_broken_json_names_its_line(folder):
    folder.write("t.json", '[\n{"image": "a.jpg",}\n]')
    assert "line 2" in folder.reasons("t.json")["t.json"]


def test_an_image_that_the_metadata_omits_comes_without_text(folder):
    folder.write("pics/metadata.jsonl", '{"file_name": "a.jpg", "notes": "A bird", "n": null}')
    assert folder.texts() == {"a.jpg": "A bird", "b.jpg": ""}


@pytest.mark.parametrize("named", [(), ("annotations",), ("annotations/captions_pics.json",)])
def test_coco_joins_captions_and_takes_labels_from_the_instances(folder, named):
    images = [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "gone.jpg"}]
    captions = [{"image_id": 1, "caption": text} for text in ("A bird. ", "It sings.")]
    instances = {
        "images": images,
        "annotations": [{"image_id": 1, "category_id": n, "bbox": [0] * 4} for n in (7, 7, 8)],
        "categories": [{"id": 7, "name": "bird"}, {"id": 8, "name": "tree"}],
    }
    folder.write(
        "annotations/captions_pics.json", json.dumps({"images": images, "annotations": captions})
    )
    folder.write("annotations/instances_pics.json", json.dumps(instances))
    found = folder.scan(*named)
    [record] = [record for record in found.records if record.image.name == "a.jpg"]
    assert (record.text, record.labels) == ("A bird.\nIt sings.", ("bird", "tree"))
    assert [skip.name for skip in found.skipped] == ["gone.jpg"]


def _workbook(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def test_a_workbook_with_a_title_numbers_and_other_sheets(folder):
    book = openpyxl.Workbook()
    book.active.append(["Ask Ann about these"])
    sheet = book.create_sheet("Photos")
    sheet["B2"] = "Spring catalogue"
    sheet.append([None, "Photo", "Description", "Class"])
    for number, (name, text) in enumerate(PAIRS.items()):
        sheet.append([None, name, text, number])
    book.create_sheet("Empty")
    old = book.create_sheet("Old")
    old.append(["a.jpg", "A former caption"])
    old.sheet_state = "hidden"
    folder.write("Book.XLSX", _workbook(book))
    assert folder.texts("Book.XLSX") == PAIRS
    assert [record.labels for record in folder.scan("Book.XLSX").records] == [("0",), ("1",)]


def test_a_sheet_with_a_far_cell_is_refused_before_it_is_loaded(folder):
    book = openpyxl.Workbook()
    book.active["A1"] = "image"
    book.active["XFD1048576"] = "x"
    folder.write("t.xlsx", _workbook(book))
    assert "limit of 20,000,000 cells" in folder.reasons("t.xlsx")["t.xlsx"]


def test_invisible_differences_in_a_caption_are_evened_out(folder):
    folder.write("t.csv", 'image,text\npics/a.jpg,"A\xa0cafe\u0301  \r\nat dusk"\n')
    assert folder.texts("t.csv") == {"a.jpg": "A café\nat dusk"}


def test_a_row_without_a_caption_does_not_narrow_a_table_without_a_header(folder):
    folder.write("t.tsv", "a.jpg\nb.jpg\tA boat\n")
    assert folder.texts("t.tsv") == {"a.jpg": "", "b.jpg": "A boat"}


def test_a_table_that_names_no_images_asks_nothing(folder):
    folder.write("sales.csv", "class,label,price\nfirst,red,3\n")
    assert not folder.scan("sales.csv").tables[0].question
    assert "no column names an image" in folder.reasons("sales.csv")["sales.csv"]


@pytest.mark.parametrize("given", [Columns(labels="label"), Columns(labels="", split="")])
def test_a_spare_column_of_labels_or_sides_is_not_taken_for_text(folder, given):
    folder.write("t.csv", "image,label,category,split\npics/a.jpg,heron,bird,train\n")
    assert folder.texts("t.csv", columns=given) == {"a.jpg": ""}


def test_a_held_out_text_without_an_image_is_no_landmark(folder):
    folder.write("t.csv", "text,split\nA grey heron,train\nA red boat,test\n")
    assert [record.text for record in folder.scan("t.csv").records] == ["A grey heron"]
    assert "held out" in folder.reasons("t.csv")["row 3"]


def test_a_cell_may_be_longer_than_pythons_own_limit(folder):
    text = "a bird,\n" * 20_000 + "a barn"
    folder.write("t.csv", f'image,text\na.jpg,"{text}"\n')
    assert folder.texts()["a.jpg"] == text
