"""Retinal arteries and veins, and their widths, from a fundus photograph."""
