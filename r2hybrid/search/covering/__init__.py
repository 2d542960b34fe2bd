"""The numbers behind the covering search of R²."""
