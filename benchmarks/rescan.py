"""Updating a folder of 200,000 unchanged files, beside a `find` that stats them."""

import subprocess
import tempfile
from pathlib import Path

from common import memory_gb, timed

from imgrove import Library
from imgrove.demo import draw_collection

FOLDERS, FILES = 200, 1000

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        draw_collection(root := Path(scratch) / "images", copies=1)
        library, drawn = Library.open(root, Path(scratch) / "store"), sorted(root.glob("*.png"))
        library.update(["classic"], progress=False)
        for folder in range(FOLDERS):
            (root / str(folder)).mkdir()
            for file in range(FILES):
                (root / f"{folder}/{file}.png").hardlink_to(drawn[file % len(drawn)])
        before, seconds = memory_gb(), timed(library.update, progress=False)[1]
        print(f"Recording the copies: {seconds:.1f} s, and {memory_gb() - before:.2f} GB more")
        find = ["find", root, "-type", "f", "-printf", "%s %T@\n"]
        peer = min(timed(subprocess.run, find, capture_output=True)[1] for _ in range(3))
        own = min(timed(library.update, progress=False)[1] for _ in range(3))
        print(f"find {peer:.2f} s, imgrove {own:.2f} s: {own / peer:.1f} times as long")
