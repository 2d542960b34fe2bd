"""From a structure, a loss and rows to coefficients. It knows no search."""
