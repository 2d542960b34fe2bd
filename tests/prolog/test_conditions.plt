:- use_module(library(plunit)).
:- use_module('../../prolog/logic/r2_conditions').
:- use_module('../../prolog/logic/r2_specialise').

:- begin_tests(conditions).

test(normal_form, Cs == [a > 2, a =< 5, k in [q]]) :-
    conjunction([], [k in [p, q], a =< 7, a > 1, a =< 5, k in [q, r], a > 2], Cs).
test(empty_interval, fail) :-
    conjunction([], [a > 1, a =< 3, a > 3], _).
test(empty_set, fail) :-
    restricted([k in [p]], k in [q], _).
test(negated_bound, C == (a =< 1)) :-
    negation([], a > 1, C).
test(negated_set, C == (k in [p, r])) :-
    negation([k-[p, q, r]], k in [q], C).
test(subsumes) :-
    subsumes([a > 1, k in [p, q]], [a > 2, b =< 0, k in [p]]).
test(does_not_subsume, fail) :-
    subsumes([a > 2], [a > 1, b > 2]).
test(generalisation, Cs == [a > 1, k in [p, q]]) :-
    generalisation([a > 1, a =< 2, k in [p]], [a > 3, b > 0, k in [q]], Cs).

has_b(Conditions) :-
    memberchk(b > _, Conditions).

test(too_many_conditions, fail) :-
    language([max_conditions(1)], Language),
    specialisation(Language, [a > 1], b > 1, _).
test(forbidden_side, Cs == [a > 1, b =< 1]) :-
    language([forbidden(plunit_conditions:has_b)], Language),
    \+ specialisation(Language, [a > 1], b > 1, _),
    remainder(Language, [a > 1], b > 1, Cs).
test(difference, Cs == [a > 1, a =< 2]) :-
    language([], Language),
    difference(Language, [a > 1], [a > 2], Cs).

:- end_tests(conditions).
