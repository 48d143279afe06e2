"""The links and pictures of the README and the manual."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def _prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def _links(page):
    """Each relative link, as its file and its anchor."""
    for address in re.findall(r"\]\((?!\w+:)(.*?)\)", re.sub(r"`.*?`", "", _prose(page))):
        file, _, anchor = address.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def _anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", _prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in _links(page)
        if not file.exists() or (anchor and anchor not in _anchors(file))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_to():
    linked = {file for page in PAGES for file, _ in _links(page) if file != page}
    kept = {*PAGES[1:], *(ROOT / "docs/images").glob("*.png")}
    assert not {file.name for file in kept if file.resolve() not in linked}
