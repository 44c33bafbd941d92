"""The command that turns line drawings into skeletons."""

import sys
from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from imgrove.base.errors import InputError
from imgrove.cli.options import Json, say, show


class Format(StrEnum):
    SVG = "svg"
    JSON = "json"
    PNG = "png"


def skeleton(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Line drawings.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. Default: one file, to stdout.")
    ] = None,
    format: Annotated[Format | None, Option(help="png is an overlay. Default: svg.")] = None,
    n: Annotated[float, Option("-n", help="Larger gives fewer segments.")] = 1.0,
    seed: Annotated[int, Option(min=0)] = 0,
    as_json: Json = False,
) -> None:
    """Write the skeleton of each drawing as SVG, JSON or an overlay picture."""
    from imgrove.base import checks
    from imgrove.features.strokes.drawings import as_picture
    from imgrove.features.strokes.output import FORMATS
    from imgrove.features.strokes.skeleton import of_picture

    format = format or (Format.JSON if as_json and not out else Format.SVG)
    n, targets, rows = checks.weight(n, "n"), _targets(files, out, format), []
    for file, target in zip(files, targets, strict=True):
        try:
            picture = as_picture(file)
        except InputError as error:
            say(f"Error: {error}")
            continue
        found = of_picture(picture, n, seed)
        if not found.line_like:
            say(f"{file} is not a line drawing, so its skeleton means little.")
        content = FORMATS[format](found, picture)
        with (
            open(target, "xb") if target else open(sys.stdout.fileno(), "wb", closefd=False) as sink
        ):
            sink.write(content)
        rows.append(
            {
                "file": file,
                "written": target,
                "segments": len(found.segments),
                "line_like": found.line_like,
            }
        )
    if out:
        show(rows, (str(row["written"]) for row in rows), as_json)
    if len(rows) < len(files):
        raise Exit(1)


def _targets(files: list[Path], out: Path | None, format: Format) -> list[Path | None]:
    """Equal names get a number. Nothing is overwritten."""
    if out is None:
        if len(files) > 1 or (format is Format.PNG and sys.stdout.isatty()):
            raise InputError("Give --out DIR for several files, or for a picture.")
        return [None]
    seen, targets = Counter[str](), []
    for file in files:
        seen[file.stem.casefold()] += 1
        number = f"-{seen[file.stem.casefold()]}".removesuffix("-1")
        targets.append(out / f"{file.stem}.skeleton{number}.{format}")
        if targets[-1].exists():
            raise InputError(f"{targets[-1]} exists, and is not overwritten.")
    out.mkdir(parents=True, exist_ok=True)
    return [*targets]
