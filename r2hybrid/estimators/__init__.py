"""The rule learners, as scikit-learn estimators."""
