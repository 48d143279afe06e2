"""Exports of Label Studio, CVAT, Roboflow and their like."""

import csv
import io
import json

import pytest

HERON, BARN = "A grey heron in the river", "An old barn in the snow"
SAID = {"heron.jpg": (HERON, ("Bird",)), "red barn.jpg": (BARN, ("Building", "Red"))}


def said(folder, *names):
    found = folder.scan(*names).records
    assert all(record.image for record in found)
    return {one.image.name: (one.text, one.labels) for one in found if one.text or one.labels}


def _task(image, text, choices):
    def result(name, value):
        return {"from_name": name, "to_name": "image", "origin": "manual", "value": value}

    wrong = [result("kind", {"choices": ["Wrong"]})]
    answers = [result("remark", {"text": [text]}), result("kind", {"choices": choices})]
    return {
        "id": 1,
        "data": {"image": image},
        "annotations": [{"result": answers}, {"result": wrong, "was_cancelled": True}],
        "predictions": [{"result": wrong}],
    }


@pytest.mark.parametrize("form", ["json", "json-min", "csv"])
@pytest.mark.parametrize(
    "address", ["/data/upload/3/0a1b2c3d-{}", "/data/local-files/?d=pics/{}", "s3://bucket/x/{}"]
)
def test_label_studio_in_each_form(folder, form, address):
    folder.images("pics/heron.jpg", "pics/red barn.jpg")
    barn = "red_barn.jpg" if "upload" in address else "red%20barn.jpg"
    rows = [
        (address.format("heron.jpg"), HERON, ["Bird"]),
        (address.format(barn), BARN, ["Building", "Red"]),
    ]
    flat = [
        {"annotation_id": n, "annotator": 1, "image": image, "lead_time": 2.5, "remark": text}
        | {"kind": choices[0] if len(choices) == 1 else {"choices": choices}}
        for n, (image, text, choices) in enumerate(rows)
    ]
    if form == "csv":
        flat[1]["kind"] = json.dumps(flat[1]["kind"])
        stream = io.StringIO()
        csv.writer(stream).writerows([flat[0], *(row.values() for row in flat)])
        folder.write("project.csv", stream.getvalue())
    else:
        tasks = [_task(*row) for row in rows]
        folder.write("project.json", json.dumps(tasks if form == "json" else flat))
    assert said(folder) == SAID
    assert not folder.reasons()


@pytest.mark.parametrize("earlier", [1, 250])
@pytest.mark.parametrize("flat", [False, True])
def test_label_studio_follows_a_renamed_image_field(folder, flat, earlier):
    folder.images("heron.jpg", "red barn.jpg")
    rows = [({"$undefined$": "heron.jpg"}, HERON)] * earlier + [({"image": "red barn.jpg"}, BARN)]
    tasks = [
        data | {"annotator": 1, "annotation_id": 1, "caption": text}
        if flat
        else _task("", text, []) | {"data": data}
        for data, text in rows
    ]
    folder.write("project.json", json.dumps(tasks))
    assert folder.texts() == {"heron.jpg": HERON, "red barn.jpg": BARN}


def test_label_studio_gives_a_group_for_each_control(folder):
    folder.images("a.jpg")
    boxes = [{"x": 1, "rectanglelabels": [name]} for name in ("Cat", "Dog", "Cat")]
    row = {"image": "a.jpg", "annotator": 1, "annotation_id": 1, "label": boxes}
    row["place"] = [{"taxonomy": [["Indoors", "Kitchen"]]}]
    folder.write("min.json", json.dumps([row]))
    [record] = folder.scan().records
    assert record.groups == {"label": ("Cat", "Dog"), "place": ("Indoors > Kitchen",)}
    assert not record.text


def test_cvat_gives_tags_shapes_and_attributes(folder):
    folder.images("images/heron.jpg", "images/red barn.jpg")
    folder.write(
        "annotations.xml",
        f"""<annotations><meta><task><name>Not a caption at all</name></task></meta>
        <image name="heron.jpg" subset="Validation"><tag label="Bird"/>
          <tag label="caption"><attribute name="words">{HERON}</attribute></tag></image>
        <image name="red barn.jpg"><polygon label="Red"/><box label="Building">
          <attribute name="description">{BARN}</attribute><attribute name="old">true</attribute>
        </box></image><image name="gone.jpg"/></annotations>""",
    )
    heron, barn = folder.scan().records
    assert (heron.text, heron.labels, heron.split) == (HERON, ("Bird",), "test")
    assert (barn.text, barn.labels, barn.columns) == (BARN, ("Red", "Building"), {"old": "true"})
    assert list(folder.reasons()) == ["gone.jpg"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("<urlset><url/></urlset>", "only CVAT"),
        ("<annotations><track label='a'/></annotations>", "CVAT for images"),
        ("<annotations><image", "not valid XML"),
    ],
)
def test_other_xml_is_named(folder, content, reason):
    folder.write("x.xml", content)
    assert reason in folder.reasons()["x.xml"]


A, B = "a_jpg.rf.01.jpg", "b_jpg.rf.02.jpg"
CLASSES = {A: ["cat", "no"], B: ["no"]}
BOXES = [(image, name) for image, names in CLASSES.items() for name in names]
YOLO = {A[:-3] + "txt": "0 .5 .5 .1 .1\n1 0.5 0.5 0.1 0.1\n", B[:-3] + "txt": "1 .1 .1 .2 .2 .3 .1"}


def _voc(image):
    objects = "".join(f"<object><name>{name}</name></object>" for name in CLASSES[image])
    return f"<annotation><filename>{image}</filename>{objects}</annotation>"


ROBOFLOW = {
    "multiclass": {"_classes.csv": f"filename, Unlabeled, cat, no\n{A}, 0, 1, 1\n{B}, 0, 0, 1\n"},
    "tensorflow": {
        "_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        + "".join(f"{image},9,9,{name},1,2,3,4\n" for image, name in BOXES)
    },
    "retinanet": {"_annotations.csv": "".join(f"{one},1,2,3,4,{name}\n" for one, name in BOXES)},
    "keras": {
        "_annotations.txt": f"{A} 1,2,3,4,0 1,2,3,4,1\n{B} 1,2,3,4,1",
        "_classes.txt": "cat\nno",
    },
    "darknet": {**YOLO, "_darknet.labels": "cat\nno"},
    "voc": {image[:-3] + "xml": _voc(image) for image in CLASSES},
    "voc apart": {f"../Annotations/{image[:-3]}xml": _voc(image) for image in CLASSES},
    "createml": {
        "_annotations.createml.json": json.dumps(
            [
                {
                    "image": one,
                    "annotations": [{"label": n, "coordinates": {"x": 1}} for n in names],
                }
                for one, names in CLASSES.items()
            ]
        )
    },
    "coco": {
        "_annotations.coco.json": json.dumps(
            {
                "images": [{"id": image, "file_name": image} for image in CLASSES],
                "categories": [{"id": name, "name": name} for name in ("all", "cat", "no")],
                "annotations": [{"image_id": one, "category_id": name} for one, name in BOXES],
            }
        )
    },
    "paligemma": {
        "_annotations.jsonl": "\n".join(
            json.dumps({"image": one, "prefix": "detect cat ; no", "suffix": f"<loc0001> {name}"})
            for one, name in BOXES
        )
    },
}
LABELLED = {image: ("", tuple(names)) for image, names in CLASSES.items()}


@pytest.mark.parametrize("form", ROBOFLOW)
def test_roboflow_in_each_form_gives_labels_and_no_text(folder, form):
    folder.images(f"train/{A}", f"train/{B}")
    folder.write("README.roboflow.txt", "This dataset was exported via roboflow.com")
    for name, content in ROBOFLOW[form].items():
        folder.write(f"train/{name}", content)
    assert said(folder) == LABELLED


@pytest.mark.parametrize("names", ["[cat, no]", "{0: cat, 1: no}"])
@pytest.mark.parametrize("place", ["train/{}", "{}/train"])
def test_yolo_takes_its_names_from_data_yaml(folder, names, place):
    folder.images(*(f"{place.format('images')}/{image}" for image in CLASSES))
    for name, content in YOLO.items():
        folder.write(f"{place.format('labels')}/{name}", content)
    assert not said(folder)
    assert all("data.yaml" in reason for reason in folder.reasons().values())
    folder.write("data.yaml", f"nc: 2\nnames: {names}\n")
    assert said(folder) == LABELLED
    assert "names of classes" in folder.reasons()["data.yaml"]


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        ("cat,file,dog,\n1.0,a.jpg,0.0,\n", ("cat",)),
        ("id,file,cat,dog\n7,a.jpg,1,1\n", ("cat", "dog")),
        ("file,title,in stock,on sale\na.jpg,Mug,1,1\n", ()),
        ("file,label,is_valid\na.jpg,1,0\n", ("1",)),
    ],
)
def test_columns_of_flags_are_classes_only_where_nothing_else_is(folder, table, labels):
    folder.images("a.jpg")
    folder.write("t.csv", table)
    assert folder.scan().records[0].labels == labels


@pytest.mark.parametrize("yaml", ["farm/birds.yml", "farm.yaml", "config.yaml", "farm/cfg/a.yml"])
@pytest.mark.parametrize(("images", "labels"), [("a/b/c", "a/b/c"), ("", "a"), ("a", "")])
def test_yolos_yaml_may_have_any_name_and_its_labels_subfolders(folder, yaml, images, labels):
    folder.images(f"farm/images/{images}/1.jpg")
    folder.write(f"farm/labels/{labels}/1.txt", "1 0.5 0.5 0.1 0.1")
    folder.write("farm/args.yaml", "epochs: 3")
    folder.write("zoo.yaml", "path: zoo\nnames: [lion, tiger]")
    folder.write(yaml, "path: ../farm\n" * (yaml == "config.yaml") + "names: [hen, goose]")
    assert said(folder) == {"1.jpg": ("", ("goose",))}


@pytest.mark.parametrize(
    "label", [1, "otter", {"label": 1, "confidence": 0.5}, [{"label": "otter", "bounding_box": []}]]
)
def test_fiftyones_labels(folder, label):
    folder.images("data/001.jpg", "data/002.jpg")
    labels = {"classes": ["heron", "otter"], "labels": {"001": label, "002": None}}
    folder.write("labels.json", json.dumps(labels))
    assert said(folder) == {"001.jpg": ("", ("otter",))}


def test_each_picture_nested_in_json_gets_its_items_words_and_its_own_notes(folder):
    def photo(number, **more):
        return {"path": f"C:\\scans\\scan_{number}.jpg", "title": f"scan_{number}", **more}

    folder.images(*(f"scans/scan_{number}.jpg" for number in (1, 2, 3)))
    selection = [{"x": 1, "note": [{"text": {"@value": "Stamp torn off", "@language": "en"}}]}]
    items = [
        {"title": "Salt works", "photo": [photo(1), photo(2, selection=selection)]},
        {"title": "Harvest", "photo": [photo(3, note=[{"text": "Faded"}, {"text": "Signed"}])]},
    ]
    folder.write("export.json", json.dumps({"@graph": items}))
    assert [(one.text, one.page) for one in folder.scan().records] == [
        ("Salt works", "scan_1.jpg"),
        ("Salt works\nStamp torn off", "scan_1.jpg"),
        ("Harvest\nFaded\nSigned", ""),
    ]
