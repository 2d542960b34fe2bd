"""Background knowledge: a user's Prolog file of features, concepts, constraints and known rules."""
