"""A backup numbers its images as its own library did. This finds their ids here."""

import numpy as np

from imgrove.base.arrays import Ints
from imgrove.base.errors import InputError
from imgrove.store.backup import Backup
from imgrove.store.catalogue import Catalogue, ImageRow
from imgrove.store.contents import Contents
from imgrove.store.rounds import PackedMoves, Round
from imgrove.store.tables import StoredTable


def local_ids(contents: Contents, backup: Backup) -> Ints:
    """Each saved image's id here, or -1. A judged one that is not here is added, offline."""
    if not contents.folder or not backup.digests:
        rounds = [round_ for saved in backup.groupings for round_ in saved.rounds]
        saved_images = max((round_.moves.images for round_ in rounds), default=0)
        fits = not rounds or (not contents.folder and saved_images == len(contents))
        if backup.digests or not fits:
            raise InputError(
                "That backup is of another library: one is of vectors, and they differ."
            )
        return np.arange(len(contents))
    catalogue = contents.store.catalogue
    with contents.store.indexing(), catalogue.transaction():
        ids = _known_ids(catalogue, backup)
        if ids.max() < 0:
            raise InputError(
                f"None of that backup's images is in {contents.folder}. Is it indexed?"
            )
        batch = catalogue.latest_batch()
        for image in sorted(image for image in _needed_images(backup) if ids[image] < 0):
            ids[image] = new = catalogue.image_count()
            digest, pixels = backup.digests[image], backup.pixels[image]
            catalogue.put_image(ImageRow(new, digest, pixels=pixels, batch=batch))
    return ids


def renumbered_round(round_: Round, ids: Ints, images: int) -> Round:
    return round_._replace(
        moves=PackedMoves.of(round_.moves.renumbered(ids, images)),
        decisions=round_.decisions.renumbered(ids),
        originals=[
            (int(ids[image]), label) for image, label in round_.originals if ids[image] >= 0
        ],
    )


def renumbered_table(table: StoredTable, ids: Ints) -> StoredTable:
    here, columns = ids.tolist(), dict(table.columns)
    if "id" in columns:
        columns["id"] = [None if image is None else here[image] for image in columns["id"]]
    ties = [(here[image], row, key) for image, row, key in table.bound]
    return table._replace(columns=columns, bound=ties)


def _known_ids(catalogue: Catalogue, backup: Backup) -> Ints:
    """By their bytes, or else by their pixels, since their tags may have been rewritten."""
    by_digest = {digest: image for image, digest in enumerate(catalogue.digests())}
    by_digest |= dict(catalogue.aliases())
    ids = np.array([by_digest.get(digest, -1) for digest in backup.digests])
    for digest, image in backup.aliases:
        if ids[image] < 0:
            ids[image] = by_digest.get(digest, -1)
    matched = {*ids.tolist()}
    hashes = enumerate(catalogue.pixel_hashes())
    by_pixels = {pixels: image for image, pixels in hashes if pixels and image not in matched}
    for image in np.flatnonzero(ids < 0).tolist():
        ids[image] = by_pixels.pop(backup.pixels[image] or b"", -1)
    return ids


def _needed_images(backup: Backup) -> set[int]:
    needed = {image for saved in backup.groupings for image in saved.judged_images()}
    for table in backup.tables:
        needed.update(image for image, _, _ in table.bound)
        needed.update(image for image in table.columns.get("id", ()) if image is not None)
    return needed
