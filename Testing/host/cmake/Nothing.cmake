# Stands in for Slicer's build settings and packaging, which do not change what is installed.
