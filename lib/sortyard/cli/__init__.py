"""The command line: flags in, summaries out."""
