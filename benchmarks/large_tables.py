"""The time and memory that large tables take, under their limits and past them.

They are measured as large_pages.py measures pages. The rows name the sample project's images.
Run: python benchmarks/large_tables.py [NAME...]
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from large_pages import SENTENCE, main, repeated

IMAGES = sorted((Path(__file__).resolve().parents[1] / "sample_project" / "images").iterdir())


def lines(size: int, line: Callable[[int, str], str]) -> Iterator[str]:
    number = 0
    while size > 0:
        number += 1
        text = line(number, str(IMAGES[number % len(IMAGES)]))
        size -= len(text) + 1
        yield text


def row(number: int, image: str) -> str:
    text = f"{SENTENCE}Café {number}."
    return json.dumps({"id": number, "image": image, "text": text, "label": f"c{number % 20}"})


def csv_rows(size: int) -> bytes:
    rows = lines(size, lambda n, image: f'{n},"{image}","{SENTENCE}Café {n}.",c{n % 20}')
    return "\n".join(("id,image,text,label", *rows)).encode()


def coco(size: int) -> bytes:
    images = [{"id": number, "file_name": str(image)} for number, image in enumerate(IMAGES)]
    shape = {"category_id": 1, "segmentation": [[n + 0.25 for n in range(80)]], "bbox": [1] * 4}
    shapes = lines(size, lambda n, _: json.dumps({"image_id": n % len(images), **shape}))
    head = json.dumps({"images": images, "categories": [{"id": 1, "name": "boat"}]})[:-1]
    return f'{head}, "annotations": [{",".join(shapes)}]}}'.encode()


def cvat(size: int) -> bytes:
    tag = f'<tag label="Boat"><attribute name="caption">{SENTENCE}</attribute></tag>'
    images = lines(size, lambda _, image: f'<image name="{image}">{tag}</image>')
    return f"<annotations>{''.join(images)}</annotations>".encode()


FILES = {
    "rows.csv": (csv_rows, 40),
    "rows.json": (lambda size: f"[{','.join(lines(size, row))}]".encode(), 40),
    "rows.jsonl": (lambda size: "\n".join(lines(size, row)).encode(), 40),
    "instances.json": (coco, 250),
    "cvat.xml": (cvat, 40),
    "past-lines.csv": (repeated("a.jpg,Fog\n"), 250),
    "past-objects.json": (lambda size: b"[" + repeated('{"a":1},')(size) + b"{}]", 250),
    "past-item.json": (lambda size: b"[[" + repeated("[],")(size) + b"[]]]", 250),
    "past-size.json": (repeated(" "), 513),
}

if __name__ == "__main__":
    main(FILES)
