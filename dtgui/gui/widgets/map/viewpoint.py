"""Which part of the map is on screen."""

from dataclasses import dataclass, replace
from typing import Any, Self

_ZOOMS = (0.6, 400.0)
_MARGIN = 0.9


@dataclass(frozen=True, slots=True)
class Viewpoint:
    width: int = 1
    height: int = 1
    pixel_ratio: float = 1.0
    x: float = 0.5  # the place on the map that is in the middle
    y: float = 0.5
    zoom: float = 1.0

    @property
    def scale(self) -> float:
        """Pixels for the map's whole side."""
        return _MARGIN * min(self.width, self.height) * self.zoom

    def to_screen(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Takes numbers or arrays."""
        return (x - self.x) * self.scale + self.width / 2, (
            y - self.y
        ) * self.scale + self.height / 2

    def to_map(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.width / 2) / self.scale + self.x, (
            y - self.height / 2
        ) / self.scale + self.y

    def moved(self, right: float, down: float) -> Self:
        """As if the map were dragged this many pixels. It cannot leave the screen."""
        x, y = self.x - right / self.scale, self.y - down / self.scale
        return replace(self, x=min(max(x, 0), 1), y=min(max(y, 0), 1))

    def zoomed(self, factor: float, x: float, y: float) -> Self:
        """Keeps the place under this pixel where it is."""
        closer = replace(self, zoom=min(max(self.zoom * factor, _ZOOMS[0]), _ZOOMS[1]))
        now_x, now_y = closer.to_screen(*self.to_map(x, y))
        return closer.moved(x - now_x, y - now_y)
