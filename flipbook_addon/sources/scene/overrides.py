"""Change the scene for one kind of render, and change it back."""

from contextlib import ExitStack
from typing import Any

from ...blender import compat


class Overrides(ExitStack):
    def set(self, owner: Any, **values: Any) -> None:
        for name, value in values.items():
            # A render evaluates animation again, which would undo the change.
            for curve in compat.animation_curves(owner.id_data):
                if curve.data_path.rpartition(".")[2] == name and not curve.mute:
                    self._put(curve, "mute", True)
            self._put(owner, name, value)

    def _put(self, owner: Any, name: str, value: Any) -> None:
        earlier = getattr(owner, name)
        if earlier != value:
            self.callback(setattr, owner, name, earlier)
            setattr(owner, name, value)
