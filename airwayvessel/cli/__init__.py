"""The `airwayvessel` command."""
