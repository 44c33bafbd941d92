"""The work on a few files: read, decode, describe. It needs no store, so it can run anywhere."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from imgrove.base.arrays import Floats
from imgrove.base.errors import StoreError, UnreadableImageError
from imgrove.features.protocol import BatchSpace, Description, Recipe, batch_size
from imgrove.images import decoder
from imgrove.images.formats.raw import NEEDS_RAWPY
from imgrove.images.picture import LEAST_SIDE, Picture
from imgrove.images.scan import FoundFile
from imgrove.images.sources import digest, page_digest, read_file
from imgrove.images.twins import is_one_shot
from imgrove.store.plans import SpacePlan


class Wanting(NamedTuple):
    """What a known image still needs."""

    spaces: frozenset[str]
    fingerprint: bytes | None  # from an older decoder: if it differs now, all spaces are wanted


class Task(NamedTuple):
    file: FoundFile
    twin: FoundFile | None  # a JPEG of the same name, to read in place of a RAW of the same shot
    known: dict[bytes, Wanting | None]  # images that it may be, and what each lacks, if anything


class Shard(NamedTuple):
    folder: Path
    spaces: list[tuple[SpacePlan, Recipe]]
    tasks: list[Task]
    decoder: int = decoder.VERSION


class Facts(NamedTuple):
    width: int
    height: int
    fingerprint: bytes
    captured: str | None
    levels: Floats | None


@dataclass
class Page:
    """A problem, the digest of a known image, or everything."""

    number: int = 0
    digest: bytes | None = None
    problem: str | None = None
    may_pass: bool = False  # whether the next update should try again
    unreachable: bool = False  # whether the file could not even be opened
    paired: bool = False  # whether it was read from the twin
    facts: Facts | None = None
    thumbnail: bytes = b""
    descriptions: dict[str, Description] = field(default_factory=dict)


def read_shard(shard: Shard) -> list[list[Page]]:
    """The pages of each task's file."""
    spaces = {plan.name: plan.build() for plan, _ in shard.spaces}
    if shard.decoder != decoder.VERSION:
        raise StoreError("A worker has another version of imgrove, which reads files otherwise.")
    if stale := [plan.name for plan, recipe in shard.spaces if spaces[plan.name].recipe != recipe]:
        raise StoreError(f"A worker has another version of imgrove, with other {stale[0]} vectors.")
    # The pass of a model that gives sets also serves the spaces that need less of it.
    names = sorted(spaces, key=lambda name: -spaces[name].recipe.set_bytes)
    results: list[list[Page]] = [[] for _ in shard.tasks]
    decoded = (
        item
        for task, found in zip(shard.tasks, results, strict=True)
        for item in _decoded(shard.folder, task, frozenset(names), found)
    )
    size = batch_size(spaces.values())
    batching = [name for name in names if isinstance(spaces[name], BatchSpace)]
    while held := list(islice(decoded, size)):
        for name in batching:
            if pictures := [picture for _, picture, wanted in held if name in wanted]:
                cast(BatchSpace, spaces[name]).anticipate(pictures)
        for page, picture, wanted in held:
            page.descriptions = {n: spaces[n].describe(picture) for n in names if n in wanted}
    return results


def _decoded(
    folder: Path, task: Task, spaces: frozenset[str], found: list[Page]
) -> Iterator[tuple[Page, Picture, frozenset[str]]]:
    """Adds each page to `found`, and yields those that need describing."""
    try:
        source, paired = read_file(folder / task.file.path), False
        if task.twin and is_one_shot(folder / task.file.path, jpeg := folder / task.twin.path):
            source, paired = read_file(jpeg), True
        with decoder.opened(source) as reader:
            whole = digest(source)  # after that, so that a file past the limits is refused at once
            for number in reader.pages:
                identity = page_digest(whole, number)
                found.append(page := Page(number, identity, paired=paired))
                if (wanting := task.known.get(identity, Wanting(spaces, None))) is None:
                    continue
                try:
                    picture = reader.picture(number, LEAST_SIDE)
                except UnreadableImageError as error:
                    problem = f"page {number + 1}: {error}" if reader.pages[1:] else str(error)
                    found[-1] = Page(number, problem=problem, may_pass=problem == NEEDS_RAWPY)
                    continue
                page.facts, page.thumbnail = _facts_of(picture), decoder.thumbnail(picture)
                looks_the_same = wanting.fingerprint in (None, page.facts.fingerprint)
                yield page, picture, wanting.spaces if looks_the_same else spaces
    except UnreadableImageError as error:
        found[:] = [Page(problem=str(error))]
    except OSError as error:
        found[:] = [Page(problem=error.strerror or str(error), may_pass=True, unreachable=True)]


def _facts_of(picture: Picture) -> Facts:
    levels = picture.depth.levels if picture.depth else None
    return Facts(picture.width, picture.height, picture.fingerprint(), picture.shot.time, levels)
