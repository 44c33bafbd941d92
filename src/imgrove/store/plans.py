"""Feature spaces as one library has them: with its dictionaries, and with its own models."""

from typing import NamedTuple

from imgrove.base.arrays import Floats
from imgrove.base.errors import InputError
from imgrove.features import feature_space
from imgrove.features.protocol import FeatureSpace, LearnedSpace, Recipe
from imgrove.store.store import Store


class SpacePlan(NamedTuple):
    """All that is needed to make a feature space, here or on another machine."""

    name: str
    dictionary: Floats | None = None
    model: tuple[bytes, Recipe] | None = None

    @classmethod
    def of(cls, store: Store, name: str) -> "SpacePlan":
        recipe = store.catalogue.recipes().get(name)
        if recipe and recipe.imported:
            raise InputError(f"The {name} vectors were imported: query them by an id or a vector.")
        if recipe and "onnx" in recipe.settings:
            return cls(name, model=(store.model(recipe.settings["onnx"]), recipe))
        return cls(name, store.dictionary(name))

    def build(self) -> FeatureSpace:
        if self.model:
            from imgrove.features.own_model import OwnModel

            return OwnModel(*self.model)
        space = feature_space(self.name)
        if isinstance(space, LearnedSpace) and self.dictionary is not None:
            return space.with_dictionary(self.dictionary)
        return space
