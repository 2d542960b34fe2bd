"""A theory as Prolog and as SQL."""
