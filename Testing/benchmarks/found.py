"""The shared scans with their airways, found once for all the parts that need them."""

from functools import cache

from airwayvessel.imaging.read import read_ct
from airwayvessel.pipeline import analyse_airways
from Testing import shared_data


@cache
def scan_and_airways(name):
    ct = read_ct(shared_data.scan_folder(name)).volume
    return ct, analyse_airways(ct)
