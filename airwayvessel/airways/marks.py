"""A user's corrections."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Marks:
    """Points, n by 3 in RAS millimetres, that a user has said are or are not in an airway."""

    airway_ras: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    not_airway_ras: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))

    def __len__(self) -> int:
        return len(self.airway_ras) + len(self.not_airway_ras)
