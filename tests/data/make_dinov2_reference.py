"""Writes what transformers computes for a drawn picture. Needs the `bench` extra."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModel

from imgrove.demo import draw_shape
from imgrove.features.dinov2 import MODEL, SIDE

picture = draw_shape("star", "blue", np.random.default_rng(0), SIDE)
processor = AutoImageProcessor.from_pretrained(MODEL.repository, revision=MODEL.revision)
inputs = processor(picture, do_resize=False, do_center_crop=False, return_tensors="pt")
with torch.inference_mode():
    output = AutoModel.from_pretrained(MODEL.repository, revision=MODEL.revision)(
        **inputs, output_hidden_states=True
    )
layers = [torch.nn.functional.layer_norm(x[0], [384], eps=1e-6) for x in output.hidden_states]
np.savez_compressed(
    Path(__file__).with_name("dinov2_reference.npz"),
    pixels=np.asarray(picture),
    vector=output.pooler_output[0],
    mean1=layers[1][1:].mean(0),
    class3=layers[3][0],
    class7=layers[7][0],
    spread9=layers[9][1:].std(0, correction=0),
    peak11=layers[11][1:].amax(0),
)
