"""Sidecars in the shapes that photo managers write. Each has the keyword Bergen and a rating."""

_RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
_DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
_XMP = 'xmlns:xmp="http://ns.adobe.com/xap/1.0/"'
_LR = 'xmlns:lr="http://ns.adobe.com/lightroom/1.0/"'
_BEGIN = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'


def items(field, *values, holder="Bag"):
    listed = "".join(f"\n     <rdf:li>{value}</rdf:li>" for value in values)
    return f"\n   <{field}>\n    <rdf:{holder}>{listed}\n    </rdf:{holder}>\n   </{field}>"


def _packet(toolkit, *descriptions):
    inside = "".join(
        f'\n  <rdf:Description rdf:about="" {one}\n  </rdf:Description>' for one in descriptions
    )
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="{toolkit}">\n'
        f" <rdf:RDF {_RDF}>{inside}\n </rdf:RDF>\n</x:xmpmeta>\n"
    )


def with_keywords(*words):
    return _packet("", f"{_DC}>" + items("dc:subject", *words))


SHAPES = {
    # Simple values are attributes, and old versions wrote keywords as a Seq.
    "darktable": '<?xml version="1.0" encoding="UTF-8"?>\n'
    + _packet(
        "XMP Core 4.4.0-Exiv2",
        f'{_DC} {_XMP} {_LR} xmlns:darktable="http://darktable.sf.net/" xmp:Rating="4"'
        ' darktable:history_end="1"><darktable:masks_history><rdf:Seq/></darktable:masks_history>'
        '<darktable:history><rdf:Seq><rdf:li darktable:num="0" darktable:operation="exposure"'
        ' darktable:params="gz12eJxjYGBg+/8="/></rdf:Seq></darktable:history>'
        + items("dc:subject", "Bergen", "darktable", "format", "png", holder="Seq")
        + items("lr:hierarchicalSubject", "Bergen", "darktable|format|png", holder="Seq"),
    ),
    # It nests descriptions, and keeps line breaks in attributes.
    "lightroom": _packet(
        "Adobe XMP Core 7.0-c000",
        f'{_DC} {_XMP} {_LR} xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/"'
        ' xmlns:photoshop="http://ns.adobe.com/photoshop/1.0/" xmp:Rating="4"'
        ' photoshop:Instructions="one&#xA;two &amp; é" crs:Exposure2012="+0.35">'
        '<crs:Look><rdf:Description crs:Name="Colour"><crs:Group><rdf:Alt>'
        '<rdf:li xml:lang="x-default"> Profiles </rdf:li></rdf:Alt></crs:Group>'
        "</rdf:Description></crs:Look>"
        + items("dc:subject", "Bergen")
        + items("lr:hierarchicalSubject", "Bergen"),
    ),
    # It repeats each keyword in several fields, and pads the packet.
    "digikam": _BEGIN
    + _packet(
        "XMP Core 4.4.0-Exiv2",
        f'{_DC} {_XMP} {_LR} xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmp:Rating="4"'
        ' xmlns:MicrosoftPhoto="http://ns.microsoft.com/photo/1.0/" digiKam:PickLabel="3">'
        + items("digiKam:TagsList", "Bergen", holder="Seq")
        + items("MicrosoftPhoto:LastKeywordXMP", "Bergen")
        + items("lr:hierarchicalSubject", "Bergen")
        + items("dc:subject", "Bergen"),
    )
    + " " * 200
    + '\n<?xpacket end="w"?>',
    # A description for each namespace, and single quotes.
    "exiftool": (
        _BEGIN
        + _packet(
            "Image::ExifTool 12.57",
            f"{_XMP}>\n<xmp:Rating>4</xmp:Rating><!-- a comment -->",
            f"{_DC}>" + items("dc:subject", "Bergen"),
        )
        + '<?xpacket end="w"?>'
    ).replace('"', "'"),
    "attribute": _packet("", f'{_DC} {_XMP} xmp:Rating="4" dc:subject="Bergen">'),
}
