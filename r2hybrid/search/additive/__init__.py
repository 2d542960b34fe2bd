"""The numbers behind the additive search."""
