"""The ways by which text, pictures and data enter the page."""

import base64
import copy
import gzip
from collections.abc import Mapping
from urllib.parse import urlencode
from xml.etree import ElementTree

import msgspec
from markupsafe import Markup

from navfit_plugins.sinks.wording import readable


def text(value: object) -> str:
    """Text with no control character but the line breaks and tabs that a page can show."""
    if (plain := str(value)).isprintable():
        return plain
    return "\t".join(map(readable, plain.split("\t")))


def address(pairs: Mapping[str, str]) -> str:
    """What follows the `#` in a link to a task or a filter."""
    return urlencode({name: text(value) for name, value in pairs.items()})


def drawing(element: ElementTree.Element) -> Markup:
    """A family's picture. HTML knows SVG's elements by their bare names."""
    root = copy.deepcopy(element)
    for node in root.iter():
        if isinstance(node.tag, str):
            node.tag = node.tag.rpartition("}")[2]
        node.attrib = {key.rpartition("}")[2]: readable(v) for key, v in node.attrib.items()}
        node.text, node.tail = node.text and readable(node.text), node.tail and readable(node.tail)
        if node.tag in ("script", "style") and node.text:  # ElementTree writes these unescaped
            node.text = node.text.replace("<", "\\3c ")
    return Markup(ElementTree.tostring(root, encoding="unicode", method="html"))


def is_blank(element: ElementTree.Element) -> bool:
    """Whether a picture only defines shapes for others to use."""
    parts = (str(child.tag).rpartition("}")[2] for child in element)
    defines = all(part in ("defs", "symbol", "style", "title", "desc") for part in parts)
    return element.tag.endswith("svg") and defines


def breakable(name: str) -> Markup:
    """A long name that may wrap after its underscores."""
    return Markup("_<wbr>").join(readable(name).split("_"))


def data(value: object) -> Markup:
    """JSON that cannot close the script element that holds it."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


def packed(value: object) -> Markup:
    """JSON, gzipped and in Base64."""
    return Markup(base64.b64encode(gzip.compress(msgspec.json.encode(value), 4, mtime=0)).decode())
