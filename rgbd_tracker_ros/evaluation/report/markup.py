"""The page is built as a tree, so that no name from a user's files can become markup."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree.ElementTree import Element


def tag(name: str, /, *children: Element | str, **attributes: object) -> Element:
    """In an attribute's name, a trailing underscore is dropped and the others become hyphens."""
    element = Element(name, {key.rstrip("_").replace("_", "-"): str(value) for key, value in attributes.items()})
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element


def legend(entries: Iterable[tuple[str, str]]) -> Element:
    """From pairs of a text and a colour."""
    items = (tag("li", tag("i", style=f"background:{color}"), text) for text, color in entries)
    return tag("ul", *items, class_="legend")


def css_color(bgr: tuple[int, int, int]) -> str:
    return "#" + bytes(bgr[::-1]).hex()
