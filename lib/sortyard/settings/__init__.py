"""One typed model for each command; its flags, YAML and Python function come from it."""
