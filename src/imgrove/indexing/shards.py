"""The work on a few files: read, decode, describe. It needs no store, so it can run anywhere."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from imgrove.errors import StoreError, UnreadableImageError
from imgrove.features.protocol import BatchSpace, Description, Recipe, batch_size
from imgrove.images.decode import Picture, decode, thumbnail
from imgrove.images.opening import digest, page_digest, pages, read_file
from imgrove.images.raw import NEEDS_EXTRA
from imgrove.images.scan import FoundFile
from imgrove.spaces import SpacePlan


class Task(NamedTuple):
    file: FoundFile
    twin: FoundFile | None  # the JPEG to read in place of a RAW
    known: dict[bytes, frozenset[str] | None]  # images it may be, and what each lacks, if anything


class Shard(NamedTuple):
    folder: Path
    spaces: list[tuple[SpacePlan, Recipe]]
    tasks: list[Task]


@dataclass
class Page:
    """A problem, the digest of a known image, or everything."""

    number: int = 0
    digest: bytes | None = None
    problem: str | None = None
    may_pass: bool = False  # whether the next update should try again
    facts: tuple[int, int, bytes, str | None] | None = None  # width, height, pixels, captured
    thumbnail: bytes = b""
    descriptions: dict[str, Description] = field(default_factory=dict)


def read_shard(shard: Shard) -> list[list[Page]]:
    """The pages of each task's file."""
    spaces = {plan.name: plan.build() for plan, _ in shard.spaces}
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
    size, batching = (
        batch_size(spaces.values()),
        [n for n in names if isinstance(spaces[n], BatchSpace)],
    )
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
        source = read_file(folder / (task.twin or task.file).path)
        numbers = pages(source)  # first, so that a file past the limits is refused at once
        whole = digest(source)
        for number in numbers:
            found.append(page := Page(number, page_digest(whole, number)))
            if (wanted := task.known.get(page_digest(whole, number), spaces)) is None:
                continue
            try:
                picture = decode(source, page=number)
            except UnreadableImageError as error:
                problem = f"page {number + 1}: {error}" if len(numbers) > 1 else str(error)
                found[-1] = Page(number, problem=problem, may_pass=problem == NEEDS_EXTRA)
                continue
            pixels = hashlib.sha256(b"%d %d " % picture.size + picture.pixels.tobytes()).digest()
            page.facts = picture.width, picture.height, pixels[:16], picture.captured
            page.thumbnail = thumbnail(picture)
            yield page, picture, wanted
    except UnreadableImageError as error:
        found[:] = [Page(problem=str(error))]
    except OSError as error:
        found[:] = [Page(problem=error.strerror or str(error), may_pass=True)]
