"""Lists of images that show their thumbnails in a notebook."""

import base64
import html
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

MAX_SHOWN = 200  # in one row of thumbnails

Item = TypeVar("Item")
Thumbnails = Callable[[int], bytes | None]


class Shown(list[Item]):
    """A plain list of hits or cards, which a notebook draws."""

    def __init__(self, items: Iterable[Item], draw: Callable[[list[Item]], str]) -> None:
        super().__init__(items)
        self._draw = draw

    def __reduce__(self) -> Any:
        return list, (list(self),)

    def _repr_html_(self) -> str:
        return self._draw(self)


def tiles(thumbnail: Thumbnails, captions: Iterable[tuple[int, str]], title: str = "") -> str:
    figures = []
    for image, caption in list(captions)[:MAX_SHOWN]:
        jpeg = base64.b64encode(thumbnail(image) or b"").decode()
        picture = f'<img src="data:image/jpeg;base64,{jpeg}" alt="" style="height:96px">' * bool(
            jpeg
        )
        figures.append(
            f'<figure style="margin:0">{picture}'
            f"<figcaption>{html.escape(caption)}</figcaption></figure>"
        )
    heading = f"<b>{html.escape(title)}</b>" * bool(title)
    return f'{heading}<div style="display:flex;flex-wrap:wrap;gap:6px">{"".join(figures)}</div>'


def shown_hits(hits: list[Any], thumbnail: Thumbnails) -> list[Any]:
    return Shown(
        hits, lambda shown: tiles(thumbnail, ((h.id, f"{h.id}: {h.score:.2f}") for h in shown))
    )
