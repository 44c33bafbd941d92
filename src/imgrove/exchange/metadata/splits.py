"""Which part of a folder's path names a split, and which a class."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("val", "valid", "validation", "dev"), "validation")

Parts = tuple[str, ...]  # of a folder's path


class Role(NamedTuple):
    split: str | None
    label: str  # the rest of the path: in train/cat and test/cat, cat


def roles_of(folders: Iterable[str]) -> dict[str, Role]:
    """A split's word is a class inside a split, or where it stands among classes.

    So `train` is a class in test/train, beside car and bus, and in vehicles/ beside animals/cat.
    """
    paths = {folder: tuple(folder.split("/")) for folder in folders}
    children = defaultdict[Parts, set[str]](set)
    for parts in paths.values():
        for depth, part in enumerate(parts):
            children[parts[:depth]].add(part)
    levels = _split_levels(children)
    roles = {}
    for folder, parts in paths.items():
        split, rest = None, []
        for depth, part in enumerate(parts):
            named = SPLITS.get(part.lower())
            # As unpacking leaves train/train/cat.
            is_doubled = named == split and parts[depth + 1 :]
            if named and parts[:depth] in levels and (not split or is_doubled):
                split = named
            else:
                rest.append(part)
        roles[folder] = Role(split, "/".join(rest))
    return roles


def _split_levels(children: dict[Parts, set[str]]) -> set[Parts]:
    """The folders whose subfolders are splits, as far as they have a split's word for a name."""
    splits_in = {
        parent: {name for name in names if name.lower() in SPLITS}
        for parent, names in children.items()
    }
    depths_of_classes = {len(parent) for parent, splits in splits_in.items() if not splits}
    levels = set()
    for parent, splits in splits_in.items():
        others = children[parent] - splits - {""}
        hold_folders = any((*parent, name) in children for name in splits)
        are_most = len(splits) > max(len(others), 1)
        is_alone = not others and len(parent) not in depths_of_classes
        if hold_folders or are_most or is_alone:
            levels.add(parent)
    return levels
