"""`python -m airwayvessel` is the `airwayvessel` command."""

import sys

from airwayvessel.cli.main import main

sys.exit(main())
