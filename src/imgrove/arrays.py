"""Names for the kinds of array that pass between modules. Docstrings give the shapes."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]
