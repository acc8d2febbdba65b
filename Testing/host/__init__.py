"""A stand-in for desktop Slicer: its real core, with the few Qt widgets that the panels use."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def module_folders(root=REPOSITORY):
    """Each folder X of a clone that holds a scripted module X.py."""
    return sorted(folder for folder in root.iterdir() if (folder / f"{folder.name}.py").is_file())
