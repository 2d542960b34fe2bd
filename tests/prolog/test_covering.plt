:- use_module(library(plunit)).
:- use_module('../../prolog/search/r2_covering').
:- use_module('../../prolog/search/r2_covering_prices').
:- use_module(toy_table).

:- begin_tests(covering).

:- dynamic covered/1.

% Its lattice has only constants.
evaluator(use_prices(_), done).
evaluator(models(Conditions), rows(Count, New, evidence(Count, Count), [model(constant, 1, Mad)])) :-
    rows(Conditions, Rows),
    length(Rows, Count),
    evaluator(uncovered(Conditions), New),
    pairs_values(Rows, Ys),
    mean(Ys, Mean),
    findall(Error, ( member(Y, Ys), Error is abs(Y - Mean) ), Errors),
    mean(Errors, Mad).
evaluator(uncovered(Conditions), Count) :-
    rows(Conditions, Rows),
    aggregate_all(count, ( member(Row, Rows), \+ covered(Row) ), Count).
evaluator(cuts(Conditions, _, _, _, _), Cuts) :-
    findall(cut(A > T, 0, Inside, Outside),
            ( cut(Conditions, A > T),
              evaluator(models([A > T|Conditions]), Inside),
              evaluator(models([A =< T|Conditions]), Outside)
            ),
            Cuts).
evaluator(cover(Conditions, _), Left) :-
    rows(Conditions, Rows),
    forall(member(Row, Rows), assertz(covered(Row))),
    evaluator(uncovered([]), Left).
evaluator(widenings(Conditions, _), Widenings) :-
    rows(Conditions, Rows),
    pairs_values(Rows, Ys),
    mean(Ys, Own),
    findall(added(Count, Error, 0),
            ( select(_, Conditions, Rest),
              rows(Rest, Wider),
              subtract(Wider, Rows, Added),
              length(Added, Count),
              aggregate_all(sum(abs(Y - Own)), member(_-Y, Added), Error)
            ),
            Widenings).

learned(Options, Sorted) :-
    retractall(covered(_)),
    once(learn(evaluator, [rows(100), columns(2), min_rows(10)|Options], learned(Rules, constant))),
    findall(Conditions, member(rule(Conditions, _), Rules), All),
    msort(All, Sorted).

tests_x(Conditions) :-
    member(Condition, Conditions),
    arg(1, Condition, x).

test(refined, Rules == [[x =< 3], [z =< 5], [x > 3, z > 5]]) :-
    learned([weight(0.99)], Rules).
test(as_published, Rules == [[x =< 3], [z =< 5], [x > 3, z > 5]]) :-
    learned([weight(0.8), measure(own)], Rules).
test(coverage_alone_counts, Rules == [[]]) :-
    learned([weight(0)], Rules).
test(partial_coverage, Rules == [[z =< 5]]) :-
    learned([weight(0.8), measure(own), coverage(0.5)], Rules).
test(forbidden, Rules == [[z =< 5], [z > 5]]) :-
    learned([weight(0.99), forbidden(plunit_covering:tests_x)], Rules).
test(known_rule_stays, true(memberchk([x =< 1], Rules))) :-
    learned([weight(0.99), known([[x =< 1]])], Rules).

test(quality, true(abs(Q - 0.7) < 1.0e-12)) :-
    quality(0.5, 0.2, 0.6, Q).
test(terms_must_pay, Kind == constant) :-
    best_model(20, [model(constant, 1, 1.0), model(linear, 5, 0.8)], model(Kind, _, _)).
test(terms_that_pay, Kind == linear) :-
    best_model(200, [model(constant, 1, 1.0), model(linear, 5, 0.8)], model(Kind, _, _)).
test(a_term_needs_two_rows, Kind == constant) :-
    best_model(9, [model(constant, 1, 1.0), model(linear, 5, 0.0)], model(Kind, _, _)).
test(cut_terms, Terms =:= 5.45) :-
    cut_terms(100, 10, Terms).
test(a_widening_may_cost_a_cut) :-
    widening_pays(5, added(100, 10.4, 10.0)),
    \+ widening_pays(5, added(100, 10.6, 10.0)).
test(few_rows_excuse_a_quarter_at_most) :-
    widening_pays(5, added(4, 12.4, 10.0)),
    \+ widening_pays(5, added(4, 12.6, 10.0)).

:- end_tests(covering).
