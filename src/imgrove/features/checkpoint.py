"""A published model's files, fetched once. This is imgrove's only use of the network."""

import errno
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from imgrove.base.errors import ModelUnavailableError

if TYPE_CHECKING:
    from imgrove.features.transformer import Weights

WEIGHTS = "model.safetensors"
UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.ENOSPC)


class Checkpoint(NamedTuple):
    repository: str
    revision: str
    size: str  # of the download

    def cached(self, name: str = WEIGHTS) -> str | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self.repository, name, revision=self.revision)
        return path if isinstance(path, str) else None

    def file(self, name: str) -> str:
        from huggingface_hub import constants, hf_hub_download

        if path := self.cached(name):
            return path
        if name == WEIGHTS:
            print(f"Downloading {self.repository}, once: {self.size}.", file=sys.stderr, flush=True)
        constants.HF_HUB_DISABLE_TELEMETRY = True  # in case it was imported before imgrove
        try:
            return hf_hub_download(self.repository, name, revision=self.revision)
        except Exception as error:  # the hub passes on its HTTP client's errors, which vary
            if getattr(error, "errno", None) in UNWRITABLE:
                raise ModelUnavailableError(
                    f"The model {self.repository} cannot be saved in {constants.HF_HUB_CACHE}: "
                    f"{error}. Set HF_HOME to a folder that you can write to."
                ) from error
            raise ModelUnavailableError(
                f"The model {self.repository} is not cached on this machine and could not be "
                f"downloaded ({type(error).__name__}). Connect to the network and run this again, "
                f"or run `hf download {self.repository} --revision {self.revision}` on a "
                f"connected machine and copy its Hugging Face cache to {constants.HF_HUB_CACHE}."
            ) from error

    def open(self) -> Any:
        """The weights file, mapped, so that only what is read takes memory."""
        from safetensors import safe_open

        return safe_open(self.file(WEIGHTS), "numpy")

    def weights(self) -> "Weights":
        from imgrove.features.transformer import Weights

        return Weights(self.open().get_tensor)
