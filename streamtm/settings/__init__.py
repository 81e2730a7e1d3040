"""Every setting, declared once. The command line, STREAMTM_ variables and TOML keys are made from these."""
