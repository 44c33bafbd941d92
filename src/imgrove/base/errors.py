"""The errors that imgrove raises on purpose. Each message names the cause."""


class ImgroveError(Exception):
    """Something that the user can put right. The shells show it without a traceback."""


class InputError(ImgroveError, ValueError):
    """An argument that cannot be used as given."""


class UnreadableImageError(InputError):
    """A file that cannot be read as an image."""


class ModelUnavailableError(ImgroveError):
    """A model that is neither cached nor downloadable."""


class StoreError(ImgroveError):
    """A store that is missing, out of date, or not imgrove's."""


class DamagedStoreError(StoreError):
    """A database whose file has been harmed from outside."""


class DiskError(StoreError):
    """A write that failed, most likely on a full disk. It can be tried again."""
