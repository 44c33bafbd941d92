"""Which part of a folder's path names a split, and which a class."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("val", "valid", "validation", "dev"), "validation")


class Role(NamedTuple):
    split: str | None
    label: str  # the rest of the path: in train/cat and test/cat, cat


def roles_of(folders: Iterable[str]) -> dict[str, Role]:
    """A split's word is a class inside a split, or where it stands among classes.

    So `train` is a class in test/train, beside car and bus, and in vehicles/ beside animals/cat.
    """
    paths = {folder: tuple(folder.split("/")) for folder in folders}
    children = defaultdict[tuple[str, ...], set[str]](set)
    for parts in paths.values():
        for depth, part in enumerate(parts):
            children[parts[:depth]].add(part)
    levels = {parent for parent, names in children.items() if _are_splits(parent, names, children)}
    roles = {}
    for folder, parts in paths.items():
        split, rest = None, []
        for depth, part in enumerate(parts):
            named = SPLITS.get(part.lower())
            is_doubled = (
                named == split and parts[depth + 1 :]
            )  # as unpacking leaves train/train/cat
            if named and parts[:depth] in levels and (not split or is_doubled):
                split = named
            else:
                rest.append(part)
        roles[folder] = Role(split, "/".join(rest))
    return roles


def _are_splits(
    parent: tuple[str, ...], names: set[str], children: dict[tuple[str, ...], set[str]]
) -> bool:
    splits = {name for name in names if name.lower() in SPLITS}
    hold_folders = any((*parent, name) in children for name in splits)
    others = names - splits - {""}
    if hold_folders or len(splits) > 1:
        return hold_folders or len(splits) > len(others)
    cousins = (names for path, names in children.items() if len(path) == len(parent))
    return not others and all(SPLITS.keys() & {name.lower() for name in some} for some in cousins)
