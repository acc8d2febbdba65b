"""Inputs that many tests share. Each is made once in a test run, so copy one before changing it."""

import pytest

from airwayvessel.imaging.write import write_volume
from airwayvessel.phantoms.chest import chest_phantom


@pytest.fixture(scope="session")
def phantom():
    """A child's chest: `.ct`, with its known `.airways` and `.lungs`."""
    return chest_phantom(scale=0.5, spacing_mm=(1.0, 0.8, 0.8))


@pytest.fixture(scope="session")
def phantom_file(phantom, tmp_path_factory):
    """The phantom's CT as an NRRD file."""
    path = tmp_path_factory.mktemp("phantom") / "phantom_ct.nrrd"
    write_volume(phantom.ct, path, compress=False)
    return path
