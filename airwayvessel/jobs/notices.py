"""Words that a job adds to its progress, and that its caller may look for."""

FIRST_RUN = "(first run: compiling for this computer, which adds up to a minute)"
