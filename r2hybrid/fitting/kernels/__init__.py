"""The compiled loops beneath the fitting and the searches."""
