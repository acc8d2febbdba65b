"""What every layer agrees on. Standard library only, so that Slicer can import it."""
