"""Feature space `siglip2`, in which images and words can be compared.

Tschannen et al. 2025, "SigLIP 2: Multilingual Vision-Language Encoders".
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from imgrove.base.arrays import Floats
from imgrove.features.checkpoint import Checkpoint
from imgrove.features.geometry import patches_of
from imgrove.features.protocol import Description, Recipe
from imgrove.images.picture import Picture

if TYPE_CHECKING:
    from imgrove.features.transformer import Precision

MODEL = Checkpoint(
    "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", "1.5 GB"
)
GRAPH_VERSION = 2  # raise this whenever either graph's outputs change
SIDE, PATCH, WIDTH, TOKENS = 224, 16, 768, 64


class Siglip2:
    recipe = Recipe(
        width=WIDTH,
        details={},
        settings={
            "model": f"{MODEL.repository}@{MODEL.revision}",
            "input": f"whole frame, sRGB, bilinear to {SIDE} x {SIDE}",
            "precision": "int8",
            "graph": GRAPH_VERSION,
        },
    )

    def prepare(self) -> None:
        self._image_tower  # noqa: B018
        MODEL.file("tokenizer.json")  # now, so that searching needs no network later

    def describe(self, picture: Picture) -> Description:
        patches = patches_of(picture.pixels, SIDE, PATCH, Image.Resampling.BILINEAR)
        return Description(
            _unit(self._image_tower.run(None, {"patches": patches.astype(np.float32)})), {}
        )

    def tokenise(self, text: str) -> list[int]:
        """As in training: lower case, an end token, and padding to exactly 64."""
        tokens = list(self._tokenizer.encode(text.lower()).ids)  # padded, but never cut
        return tokens if len(tokens) == TOKENS else tokens[: TOKENS - 1] + tokens[-1:]

    def embed_text(self, text: str) -> Floats:
        # The table of 256,000 tokens is half of the model, so rows are read from it as needed.
        table = MODEL.open().get_slice("text_model.embeddings.token_embedding.weight")
        tokens = np.concatenate([table[token : token + 1] for token in self.tokenise(text)])
        return _unit(self._text_tower.run(None, {"tokens": tokens[None]}))

    @cached_property
    def _image_tower(self) -> Any:
        from imgrove.features.runtime import open_cached

        return open_cached(_graph_name("image"), build_image_graph)

    @cached_property
    def _text_tower(self) -> Any:
        from imgrove.features.runtime import open_cached

        return open_cached(_graph_name("text"), build_text_graph, "float32")

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(MODEL.file("tokenizer.json"))


def build_image_graph(precision: "Precision") -> bytes:
    from imgrove.features.siglip2_graph import image_tower

    return image_tower(MODEL.weights().under("vision_model"), precision)


def build_text_graph(precision: "Precision") -> bytes:
    from imgrove.features.siglip2_graph import text_tower

    return text_tower(MODEL.weights().under("text_model"), precision)


def _graph_name(tower: str) -> str:
    return f"siglip2-{tower}-{MODEL.revision[:8]}-{GRAPH_VERSION}"


def _unit(outputs: list[Floats]) -> Floats:
    return outputs[0].ravel() / np.linalg.norm(outputs[0])
