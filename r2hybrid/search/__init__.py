"""The questions that Prolog's searches ask, and the evaluators that answer them."""
