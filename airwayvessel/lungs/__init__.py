"""The trachea and the two lungs of a chest CT.

    chest = survey(ct)                      # refuses what is not in Hounsfield units
    trachea = find_trachea(chest, seed_ras)
    lungs = find_lungs(chest, trachea)

`ct` is in the standard orientation, int16 and clamped below at -1024 HU. Both steps also take `ct`
itself, and then each makes its own survey. `require_hounsfield(ct)` is the first check on its own.
"""

from airwayvessel.lungs.chest import Chest, survey
from airwayvessel.lungs.hounsfield import require_hounsfield
from airwayvessel.lungs.masks import find_lungs
from airwayvessel.lungs.trachea import Trachea, find_trachea

__all__ = ["Chest", "Trachea", "find_lungs", "find_trachea", "require_hounsfield", "survey"]
