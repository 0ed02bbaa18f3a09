"""An XMP packet, edited in place, in any of the forms of RDF that ISO 16684-1 allows.

Names are written with the prefixes in `NAMESPACES`, whichever ones the packet itself uses.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias, cast
from xml.dom import XML_NAMESPACE, XMLNS_NAMESPACE, minidom
from xml.dom.minidom import Attr, Element, Text
from xml.parsers.expat import ExpatError
from xml.sax.saxutils import escape

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "darktable": "http://darktable.sf.net/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "showtell": "urn:showtell:xmp:1.0/",
}
_PREFIXES = {address.rstrip("/"): prefix for prefix, address in NAMESPACES.items()}
"""Windows has written its own both with and without the last slash."""

_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">\n'
    f' <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">\n </rdf:RDF>\n</x:xmpmeta><?xpacket end="w"?>'
).encode()
_ARRAYS = ("rdf:Bag", "rdf:Seq", "rdf:Alt")
_DEEPEST = 100
"""Levels of elements. Real packets have a dozen, and Python's stack would not hold any number."""

Property: TypeAlias = Element | Attr
Value: TypeAlias = "str | Sequence[Value] | Mapping[str, Value]"
"""Text, an array, or a structure's fields by name."""


class PacketError(ValueError):
    """Says why the bytes are no XMP."""


class Packet:
    """Raises `PacketError` for content that is damaged. With none, it starts empty."""

    def __init__(self, content: bytes = _EMPTY) -> None:
        if b"\0" not in content[:4]:  # Else it is UTF-16, whose zeros are no padding.
            content = content.strip(b"\0 \t\r\n")
        try:
            self._document = minidom.parseString(content)
        except (ExpatError, LookupError, ValueError) as error:
            raise PacketError(str(error)) from None
        level = [cast(Element, self._document.documentElement)]
        for _ in range(_DEEPEST):
            level = [child for one in level for child in _children(one)]
        if self._document.doctype or level:
            raise PacketError("it is not XMP")
        roots = self._document.getElementsByTagNameNS(NAMESPACES["rdf"], "RDF")
        if not roots:
            raise PacketError("it is not XMP")
        self.root: Element = roots[0]
        self._is_declared = content.removeprefix(b"\xef\xbb\xbf").startswith(b"<?xml ")

    def __bytes__(self) -> bytes:
        parts = ['<?xml version="1.0" encoding="UTF-8"?>'] if self._is_declared else []
        parts += [_written(node, {"xml": XML_NAMESPACE}) for node in self._document.childNodes]
        return "\n".join([*parts, ""]).encode()

    def adopt(self, other: Property) -> None:
        """Add a copy of another packet's property."""
        if isinstance(other, Element):
            _append(_holder(self.root), self._document.importNode(other, deep=True))
            return
        element = self._document.createElementNS(other.namespaceURI, other.name)
        element.appendChild(self._document.createTextNode(other.value))
        _append(_holder(self.root), element)


def name_of(node: Property) -> str:
    address = node.namespaceURI or ""
    return f"{_PREFIXES.get(address.rstrip('/'), address)}:{node.localName}"


def properties(structure: Property, name: str | None = None) -> list[Property]:
    """A structure's fields, or a packet's root's properties. Some writers give one twice."""
    if isinstance(structure, Attr):
        return []
    found = (one for holder in _holders(structure) for one in _own_properties(holder))
    return [one for one in found if name in (None, name_of(one))]


def items(structure: Property, name: str) -> list[Property]:
    """Of the array that has this name. A plain value in an array's place counts as its one item."""
    found: list[Property] = []
    for one in properties(structure, name):
        if array := _array_in(one):
            found += _children(array)
        elif text_of(one).strip():
            found.append(one)
    return found


def texts(structure: Property, name: str) -> list[str]:
    return [text_of(item) for item in items(structure, name)]


def text(structure: Property, name: str) -> str:
    return next(iter(texts(structure, name)), "")


def text_of(node: Property) -> str:
    if isinstance(node, Attr):
        return node.value
    if qualified := properties(node, "rdf:value"):
        return text_of(qualified[0])
    return "".join(one.data for one in node.childNodes if isinstance(one, Text))


def canonical(node: Property) -> str:
    """The same for the same values, in whatever form and order a program has saved them."""
    if array := _array_in(node):
        return f"[{','.join(sorted(map(canonical, _children(array))))}]"
    if fields := sorted(f"{name_of(one)}={canonical(one)}" for one in properties(node)):
        return f"{{{','.join(fields)}}}"
    return json.dumps(text_of(node).strip())


def add(structure: Element, name: str, value: Value, kind: str = "rdf:Bag") -> Element:
    """A new field or property. If the value is an array, it is of that kind."""
    return _add(_holder(structure), name, value, kind)


def add_item(structure: Element, name: str, value: Value, kind: str = "rdf:Bag") -> None:
    """To the array that has this name, which is made if there is none."""
    found = properties(structure, name)
    if array := next(filter(None, map(_array_in, found)), None):
        _add(array, "rdf:li", value)
        return
    plain = texts(structure, name)
    for one in found:
        remove(one)
    add(structure, name, [*plain, value], kind)


def remove(node: Property) -> None:
    """With its indentation."""
    if isinstance(node, Attr):
        cast(Element, node.ownerElement).removeAttributeNode(node)
        return
    parent, before = cast(Element, node.parentNode), node.previousSibling
    if isinstance(before, Text) and before.data.isspace():
        parent.removeChild(before)
    parent.removeChild(node)


def _children(element: Element) -> list[Element]:
    return [child for child in element.childNodes if isinstance(child, Element)]


def _attributes(element: Element) -> list[Attr]:
    return list(element.attributes.values())


def _array_in(node: Property) -> Element | None:
    inner = _children(node) if isinstance(node, Element) else []
    return next((one for one in inner if name_of(one) in _ARRAYS), None)


def _holders(structure: Element) -> list[Element]:
    """The elements whose attributes and children are its fields."""
    if name_of(structure) == "rdf:RDF":
        return _children(structure)
    inner = _children(structure)
    return inner if inner and not _is_open(structure) else [structure]


def _is_open(element: Element) -> bool:
    """Whether its children are fields, with no description between."""
    return element.getAttributeNS(NAMESPACES["rdf"], "parseType") == "Resource"


def _own_properties(holder: Element) -> Iterator[Property]:
    nodes: list[Property] = [*_attributes(holder), *_children(holder)]
    for one in nodes:
        is_syntax = one.namespaceURI in (None, XML_NAMESPACE, XMLNS_NAMESPACE, NAMESPACES["rdf"])
        if not is_syntax or name_of(one) == "rdf:value":
            yield one


def _holder(structure: Element) -> Element:
    """The element under which a field may be added."""
    if _is_open(structure):
        return structure
    if inner := _children(structure):
        return inner[0]
    description = _add(structure, "rdf:Description")
    if name_of(structure) == "rdf:RDF":
        _set(description, "about", "")
    for field in [one for one in _own_properties(structure) if isinstance(one, Attr)]:
        remove(field)  # An element cannot have both these and children.
        description.setAttributeNS(field.namespaceURI, field.name, field.value)
    return description


def _add(parent: Element, name: str, value: Value = "", kind: str = "rdf:Bag") -> Element:
    document = cast(minidom.Document, parent.ownerDocument)
    _append(parent, element := document.createElementNS(NAMESPACES[name.partition(":")[0]], name))
    if isinstance(value, Mapping):
        _set(element, "parseType", "Resource")
        for field, inner in value.items():
            _add(element, field, inner)
    elif not isinstance(value, str):
        array = _add(element, kind)
        for item in value:
            _add(array, "rdf:li", item)
    elif value:
        element.appendChild(document.createTextNode(value))
    if kind == "rdf:Alt":
        for wording in _children(_children(element)[0]):
            wording.setAttributeNS(XML_NAMESPACE, "xml:lang", "x-default")
    return element


def _set(element: Element, local: str, value: str) -> None:
    element.setAttributeNS(NAMESPACES["rdf"], f"rdf:{local}", value)


def _append(parent: Element, child: Element) -> None:
    """On a line of its own, a space further in than its parent."""
    document, above = cast(minidom.Document, parent.ownerDocument), parent.previousSibling
    indent = above.data.rpartition("\n")[2] if isinstance(above, Text) else ""
    if not (isinstance(end := parent.lastChild, Text) and end.data.isspace()):
        parent.appendChild(end := document.createTextNode(f"\n{indent}"))
    parent.insertBefore(document.createTextNode(f"\n{indent} "), end)
    parent.insertBefore(child, end)


def _written(node: minidom.Node, scope: Mapping[str | None, str | None]) -> str:
    """minidom's own way would lose an attribute's line breaks, and declare no new namespace."""
    if isinstance(node, Text):
        return escape(node.data, {"\r": "&#xD;"})
    if not isinstance(node, Element):
        return str(node.toxml())
    attributes = {one.name: one.value for one in _attributes(node)}
    bound = dict(scope)
    for one in _attributes(node):
        if one.namespaceURI == XMLNS_NAMESPACE:
            bound[one.localName if one.prefix else None] = one.value or None
    needed: list[Property] = [node]
    needed += [one for one in _attributes(node) if one.namespaceURI not in (None, XMLNS_NAMESPACE)]
    needed += [one for one in _children(node) if one.prefix and one.prefix not in bound]
    for user in needed:
        if bound.get(user.prefix) != user.namespaceURI:
            bound[user.prefix] = user.namespaceURI
            attributes[f"xmlns:{user.prefix}" if user.prefix else "xmlns"] = user.namespaceURI or ""
    entities = {'"': "&quot;", "\n": "&#xA;", "\r": "&#xD;", "\t": "&#x9;"}
    pairs = [f'{name}="{escape(value, entities)}"' for name, value in attributes.items()]
    is_long = name_of(node) == "rdf:Description" and len(pairs) > 1
    start = ("\n    " if is_long else " ").join([node.tagName, *pairs])
    inside = "".join(_written(child, bound) for child in node.childNodes)
    return f"<{start}>{inside}</{node.tagName}>" if inside else f"<{start}/>"
