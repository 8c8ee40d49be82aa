"""One module for each command: read, run a pipeline, write, log."""
