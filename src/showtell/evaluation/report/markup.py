"""Building HTML and SVG as a tree, in which a string can only ever be text."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

# Control codes, changes of writing direction, and the undecodable bytes that a path may hold.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def tag(name: str, /, *children: Element | str | None, **attributes: str | float) -> Element:
    """An element. ``class_`` gives ``class``, ``aria_label`` gives ``aria-label``; None is skipped.

    Example:
        >>> from xml.etree.ElementTree import tostring
        >>> tostring(tag("p", "<mug>", class_="name"))
        b'<p class="name">&lt;mug&gt;</p>'
    """
    element = Element(name)
    for key, value in attributes.items():
        written = _legible(value) if isinstance(value, str) else f"{value:g}"
        element.set(key.rstrip("_").replace("_", "-"), written)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + _legible(child)
        elif child:
            element.text = (element.text or "") + _legible(child)
    return element


def named(name: str) -> Element:
    """A user's text, set apart so that right-to-left writing does not reorder its neighbours."""
    return tag("bdi", name)


def ratio(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:.2f}"


def _legible(text: str) -> str:
    return _NOT_TEXT.sub(lambda match: ascii(match[0])[1:-1], text)
