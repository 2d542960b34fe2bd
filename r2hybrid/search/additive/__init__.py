"""The numbers behind the search for rules that add up."""
