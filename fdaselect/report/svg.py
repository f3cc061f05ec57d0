"""matplotlib's SVG, made small and fit to stand in a page beside others."""

from __future__ import annotations

import re
from xml.etree import ElementTree

_NAMESPACE = "http://www.w3.org/2000/svg"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_FINER_THAN_A_TENTH = re.compile(r"(?<=\.\d)\d+")  # of a point, which no screen shows
_REFERENCE = re.compile(r"^(?:url\()?#|(?<=: )url\(#")


def inline_svg(drawn: str, name: str, alternative: str) -> str:
    """The `svg` element alone, with its text alternative, and with ids that start with `name`."""
    root = ElementTree.fromstring(drawn)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if link := element.attrib.pop(_XLINK_HREF, None):
            element.set("href", link)
        _tidy(element, name)
    # The metadata, and a style sheet that would apply to the whole page.
    for element in (*root.findall("metadata"), *root.findall("defs[style]")):
        root.remove(element)
    root.attrib |= {
        "xmlns": _NAMESPACE,
        "role": "img",
        "aria-label": alternative,
        "stroke-linejoin": "round",
    }
    return ElementTree.tostring(root, encoding="unicode")


def svg_file(inline: str) -> bytes:
    """The figure for the folder `figures`, from where its links lead up to the report."""
    return inline.replace('<a href="#', '<a href="../report.html#').encode()


def _tidy(element: ElementTree.Element, name: str) -> None:
    attributes = element.attrib
    element.tail = None
    if element.tag == "a":
        # The tables hold the same links, so the keyboard need not stop in a picture.
        element.attrib = {"href": attributes["href"], "tabindex": "-1"}
        element.text = None
    elif element.tag == "g":
        attributes.pop("id", None)
        element.text = None
    if "id" in attributes:
        attributes["id"] = f"{name}-{attributes['id']}"
    for key in {"href", "clip-path", "style"}.intersection(attributes):
        attributes[key] = _REFERENCE.sub(rf"\g<0>{name}-", attributes[key])
    if "d" in attributes:
        path = " ".join(_FINER_THAN_A_TENTH.sub("", attributes["d"]).split())
        # After a move, further points are lines by default; after a curve they are not.
        attributes["d"] = path if "C" in path or "Q" in path else path.replace(" L ", " ")
