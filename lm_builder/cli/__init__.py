"""The command line: thin commands that import the library only when they run."""
