"""Annotations that a `type` statement has named."""

from typing import TypeAliasType


def unaliased(annotation: object) -> object:
    """What it stands for."""
    while isinstance(annotation, TypeAliasType):
        annotation = annotation.__value__
    return annotation
