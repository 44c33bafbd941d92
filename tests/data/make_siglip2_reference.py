"""Writes what transformers computes for a drawn picture and a text. Needs the `bench` extra."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoProcessor

from imgrove.demo import draw_shape
from imgrove.features.siglip2 import MODEL, SIDE

picture, text = draw_shape("star", "blue", np.random.default_rng(0), SIDE), "A Blue star, ดาว ★"
processor = AutoProcessor.from_pretrained(MODEL.repository, revision=MODEL.revision)
inputs = processor(
    [picture], [text.lower()], padding="max_length", max_length=64, return_tensors="pt"
)
with torch.inference_mode():
    output = AutoModel.from_pretrained(MODEL.repository, revision=MODEL.revision)(**inputs)
np.savez_compressed(
    Path(__file__).with_name("siglip2_reference.npz"),
    pixels=np.asarray(picture),
    text=text,
    tokens=inputs["input_ids"][0],
    image_vector=output.image_embeds[0],
    text_vector=output.text_embeds[0],
)
