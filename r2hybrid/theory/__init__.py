"""A learned theory as immutable data, with its predictions, its text and its file format."""
