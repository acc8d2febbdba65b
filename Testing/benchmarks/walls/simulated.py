"""Walls of known size."""

import numpy as np
from scipy.spatial import KDTree

from airwayvessel.contract.parameters import WallParameters
from airwayvessel.phantoms.chest import chest_phantom
from airwayvessel.pipeline import analyse_airways, analyse_walls
from airwayvessel.tubes.centreline import trace_centrelines
from airwayvessel.walls.pi10 import Regression
from airwayvessel.walls.profile import measure_walls
from airwayvessel.walls.sizes import branch_sizes
from Testing.simulated_tubes import KERNELS, Tube, scan_tubes

TUBES_PER_KERNEL = 40
SPACINGS_MM = ((1.25, 0.7, 0.7), (1.0, 0.65, 0.65), (0.625, 0.6, 0.6))
THICKENING_MM = 0.2


def tubes():
    """Each tube is alone in its scan, so it alone must give the blur."""
    rng = np.random.default_rng(2027)
    for name, kernel in KERNELS.items():
        errors = {method: [] for method in WallParameters.declared()[0].choices}
        for n in range(TUBES_PER_KERNEL):
            tube = Tube.random(rng)
            ct, rod, _ = scan_tubes([tube], kernel, rng.uniform(10, 55), SPACINGS_MM[n % 3], seed=n)
            branches = trace_centrelines(rod)
            for method, found in errors.items():
                profile = measure_walls(ct, rod, branches, WallParameters(method))
                sizes = branch_sizes(profile.stations, profile.contours)
                found.append(
                    [
                        sizes["wall_thickness_mm"][0] - tube.wall_mm,
                        sizes["lumen_diameter_mm"][0] - tube.lumen_mm,
                    ]
                )
        for method, found in errors.items():
            wall, lumen = np.abs(found).T
            yield {
                "kernel": name,
                "method": method,
                "measured": f"{np.isfinite(wall).sum()} of {len(wall)}",
                "wall_error_mm": np.nanmean(wall),
                "worst_wall_mm": np.nanmax(wall),
                "lumen_error_mm": np.nanmean(lumen),
            }


def thickening():
    """From the CT alone. The truth is the same regression on the true sizes of the measured branches."""
    for seed in (1, 2):
        (before, true_before), (after, true_after) = (
            _pi10(chest_phantom(seed, thickening_mm=mm)) for mm in (0, THICKENING_MM)
        )
        yield {
            "phantom": seed,
            "pi10_mm": before,
            "true_pi10_mm": true_before,
            "rise_mm": after - before,
            "true_rise_mm": true_after - true_before,
            "ratio": (after - before) / (true_after - true_before),
        }


def _pi10(phantom):
    airways = analyse_airways(phantom.ct)
    profile = analyse_walls(phantom.ct, airways)
    sizes, bronchi = branch_sizes(profile.stations, profile.contours), phantom.trees.bronchi
    middles = np.array([branch.midpoint_ras for branch in airways.tree.branches])[:, ::-1] * (1, -1, -1)
    nodes = KDTree((bronchi.points + bronchi.points[bronchi.parents]) / 2).query(middles)[1]
    radii, walls = bronchi.radii[nodes], phantom.trees.wall_mm[nodes]
    true = {"inner_perimeter_mm": 2 * np.pi * radii, "wall_area_mm2": np.pi * walls * (2 * radii + walls)}
    return Regression.of(sizes).pi10_mm, Regression.of(true, np.isfinite(sizes["wall_area_mm2"])).pi10_mm
