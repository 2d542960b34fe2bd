% The period of a pendulum depends on length and gravity. Which way? Offer the search 21 guesses.

feature(root_of_ratio, sqrt(length / gravity)).

feature(A * B, A * B) :- pair(A, B).
feature(A / B, A / B) :- pair(A, B).

pair(A, B) :-
    attribute(A, numeric),
    attribute(B, numeric),
    A @< B.
