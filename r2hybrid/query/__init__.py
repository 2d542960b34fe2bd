"""Question a theory in Prolog: one goal from Python, or many in a shell."""
