"""Files in, files out: the work behind a command, which the command line and the worker share."""
