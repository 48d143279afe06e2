"""Small documents, written by hand so that no office program is needed."""

import io
import textwrap
import zipfile
import zlib
from html import escape

from PIL import Image

from tests.made_up import CATEGORIES, picture

WIDTH, HEIGHT = 600, 800
PROSE = (
    "The harbour woke early, and the boats went out before the fog had lifted from the water. "
    "Gulls followed them as far as the lighthouse, and then turned back towards the market. "
)


def photo(number, size=(192, 144)):
    """A JPEG file, which is another for each number."""
    stream = io.BytesIO()
    picture(CATEGORIES[number % 4], number)[0].resize(size).save(stream, "JPEG")
    return stream.getvalue()


class PdfPage:
    """Places are in points from the top left. Each method returns the page."""

    def __init__(self, sideways=False, rotate=0):
        self.images, self.forms, self.rotate = [], [], rotate
        # Sideways, the content is laid out as if the page were on its side.
        self.content = [f"0 1 -1 0 {HEIGHT} 0 cm"] if sideways else []

    def text(self, x, y, text, size=10, width=480, bold=False, hidden=False):
        for line in (
            text.split("\n") if "\n" in text else textwrap.wrap(text, int(width / size * 2.1))
        ):
            y += size * 1.2
            self.content.append(
                f"BT {3 * hidden} Tr /F{int(bold)} {size} Tf {x} {HEIGHT - y} Td"
                f" <{line.encode('cp1252').hex()}> Tj ET"
            )
        return self

    def prose(self, x, y, width=480, more=""):
        return self.text(x, y, PROSE * 2 + more, width=width)

    def image(self, x, y, jpeg, width=160, height=120, mask=None):
        self.content.append(
            f"q {width} 0 0 {height} {x} {HEIGHT - y - height} cm /I{len(self.images)} Do Q"
        )
        self.images.append((jpeg, mask))
        return self

    def box(self, x, y, width, height):
        self.content.append(f"{x} {HEIGHT - y - height} {width} {height} re S")
        return self

    def cutting(self, page, x, y, width, height):
        """Another page without images, of which only this part shows."""
        clip = f"{x} {HEIGHT - y - height} {width} {height} re W n"
        self.content.append(f"q {clip} /X{len(self.forms)} Do Q")
        self.forms.append("\n".join(page.content).encode())
        return self

    def chart(self, x, y, seed=1):
        """A line in a frame of 160 by 100, with an axis title that ends 22 points below it."""
        points = [f"{x + 8 * i} {HEIGHT - y - 5 - (i * i * seed * 7) % 90}" for i in range(21)]
        self.content.append(f"{points[0]} m {' l '.join(points[1:])} l S")
        self.box(x, y, 160, 100).text(x - 14, y + 40, "0.5", size=7)
        return self.text(x, y + 101, "10", size=7).text(x + 50, y + 112, "Hours", size=7)


def write_pdf(path, pages, trailer=""):
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b""]

    def add(entries, stream=None):
        body = f"<<{entries}>>".encode()
        if stream is not None:
            body = f"<<{entries}/Length {len(stream)}>>stream\n".encode() + stream + b"\nendstream"
        objects.append(body)
        return f"{len(objects)} 0 R"

    def add_image(jpeg, mask=None):
        with Image.open(io.BytesIO(jpeg)) as image:
            space = "Gray" if image.mode == "L" else "RGB"
            size = f"/Width {image.width}/Height {image.height}"
        masked = f"/SMask {add_image(mask)}" if mask else ""
        kind = f"/Subtype/Image/BitsPerComponent 8/Filter/DCTDecode/ColorSpace/Device{space}"
        return add(kind + size + masked, jpeg)

    font = "/Type/Font/Subtype/Type1/Encoding/WinAnsiEncoding/BaseFont/Helvetica"
    fonts, kids = f"/Font<</F0 {add(font)}/F1 {add(font + '-Bold')}>>", []
    for page in pages:
        images = "".join(f"/I{index} {add_image(*one)}" for index, one in enumerate(page.images))
        form = f"/Subtype/Form/BBox[0 0 {WIDTH} {HEIGHT}]"
        images += "".join(f"/X{index} {add(form, one)}" for index, one in enumerate(page.forms))
        content = add("/Filter/FlateDecode", zlib.compress("\n".join(page.content).encode()))
        kids.append(
            add(
                f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {WIDTH} {HEIGHT}]/Rotate {page.rotate}"
                f"/Contents {content}/Resources<<{fonts}/XObject<<{images}>>>>"
            )
        )
    objects[1] = f"<</Type/Pages/Count {len(kids)}/Kids[{' '.join(kids)}]>>".encode()
    with path.open("wb") as stream:
        stream.write(b"%PDF-1.4\n")
        table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
        for number, body in enumerate(objects, 1):
            table += f"{stream.tell():010} 00000 n \n"
            stream.write(b"%d 0 obj\n%b\nendobj\n" % (number, body))
        end = f"trailer<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{stream.tell()}"
        stream.write(f"{table}{end}\n%%EOF".encode())
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write_docx(path, items, description=""):
    """An item is a text, a style (or "XML") with a text, or a file name with an image's bytes."""
    office = "http://schemas.openxmlformats.org"
    relation = f"{office}/officeDocument/2006/relationships"
    spaces = {
        "w": f"{office}/wordprocessingml/2006/main",
        "wp": f"{office}/drawingml/2006/wordprocessingDrawing",
        "a": f"{office}/drawingml/2006/main",
        "pic": f"{office}/drawingml/2006/picture",
        "r": relation,
    }
    declared = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in spaces.items())
    body, links, media, styles = "", "", {}, set()
    for item in items:
        name, content = ("Normal", item) if isinstance(item, str) else item
        if name == "XML":
            body += f"<w:p>{content}</w:p>"
            continue
        if isinstance(content, str):
            styles.add(name)
            body += f'<w:p><w:pPr><w:pStyle w:val="{name}"/></w:pPr>'
            body += f"<w:r><w:t>{escape(content)}</w:t></w:r></w:p>"
            continue
        media[f"word/media/{name}"] = content
        links += f'<Relationship Id="r{len(media)}" Type="{relation}/image" Target="media/{name}"/>'
        body += (
            f'<w:p><w:r><w:drawing><wp:inline><wp:docPr descr="{description}"/>'
            "<a:graphic><a:graphicData><pic:pic><pic:blipFill>"
            f'<a:blip r:embed="r{len(media)}"/></pic:blipFill></pic:pic></a:graphicData>'
            "</a:graphic></wp:inline></w:drawing></w:r></w:p>"
        )
    style = '<w:style w:type="paragraph" w:styleId="{0}"><w:name w:val="{0}"/></w:style>'
    links = f'<Relationships xmlns="{office}/package/2006/relationships">{links}</Relationships>'
    parts = {
        "word/document.xml": f"<w:document {declared}><w:body>{body}</w:body></w:document>",
        "word/styles.xml": f"<w:styles {declared}>{''.join(map(style.format, styles))}</w:styles>",
        "word/_rels/document.xml.rels": links,
    }
    return write_zip(path, parts | media)


def write_epub(path, chapters, files):
    """`chapters` are bodies in XHTML, and lie in `book/text`."""
    numbers = range(len(chapters))
    item = '<item id="c{0}" href="text/c{0}.xhtml" media-type="application/xhtml+xml"/>'
    order = "".join(f'<itemref idref="c{number}"/>' for number in numbers)
    page = '<?xml version="1.0"?><html><head>{}</head><body>{}</body></html>'
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/book.opf"/></container>',
        "book/book.opf": "<package><metadata><title>The Book</title></metadata>"
        f"<manifest>{''.join(map(item.format, numbers))}</manifest>"
        f"<spine>{order}</spine></package>",
    }
    titles = ["<title/>", *(f"<title>c{number}.xhtml</title>" for number in numbers[1:])]
    texts = {f"book/text/c{n}.xhtml": page.format(titles[n], chapters[n]) for n in numbers}
    return write_zip(path, parts | texts | files)
