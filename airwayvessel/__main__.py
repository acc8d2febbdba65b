"""`python -m airwayvessel` is the `airwayvessel` command."""

from airwayvessel.cli.main import run

run()
