:- use_module(library(plunit)).
:- use_module('../../prolog/search/r2_additive').
:- use_module('../../prolog/search/r2_prices').
:- use_module(toy_table).

:- begin_tests(additive).

:- dynamic held/2.

% It predicts a row by the mean of the rows that share its narrowest rule. The noise variance is 1.
error(Rules, Error) :-
    rows([], All),
    maplist(rows, Rules, Covers),
    findall(Key-Y, ( member(Row, All), Row = _-Y, narrowest(Row, Covers, Key) ), Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    aggregate_all(sum((Y - Mean)**2), ( member(_-Ys, Groups), mean(Ys, Mean), member(Y, Ys) ), Error).

narrowest(Row, Covers, Place) :-
    aggregate_all(min(Size, I), ( nth1(I, Covers, Cover), memberchk(Row, Cover), length(Cover, Size) ), min(_, Place)).

gain(Added, Gone, Gain) :-
    findall(Conditions, held(_, Conditions), Before),
    findall(Conditions, ( held(Id, Conditions), \+ memberchk(Id, Gone) ), After, Added),
    error(Before, Error0),
    error(After, Error),
    Gain is Error0 - Error.

evaluator(start(_), 0-1) :-
    retractall(held(_, _)),
    assertz(held(0, [])).
evaluator(cuts(Regions, Most, _, _), Answers) :-
    maplist(best_cuts(Most), Regions, Answers).
evaluator(trial(edit(Conditions, Extended, Replaced), _), rated(Gain, Terms, Count, none)) :-
    gain([Conditions], Replaced, Gain),
    length(Replaced, Lost),
    ( Extended == none -> Terms is 1 - Lost ; Terms is -Lost ),
    rows(Conditions, Rows),
    length(Rows, Count).
evaluator(adopt(edit(Conditions, _, Replaced), _), Id) :-
    evaluator(drop(Replaced), _),
    ( held(Id, Conditions) -> true ; gensym(rule, Id), assertz(held(Id, Conditions)) ).
evaluator(drop(Ids), done) :-
    forall(member(Id, Ids), retractall(held(Id, _))).
evaluator(trim(_, _), Terms) :-
    aggregate_all(count, held(_, _), Terms).
evaluator(worth(Ids), Worths) :-
    findall(worth(Loss, Loss, 1), ( member(Id, Ids), gain([], [Id], Gain), Loss is -Gain ), Worths).
evaluator(moves(_, _, _, _), []).
evaluator(refresh, done).
evaluator(refreshed(Question), Answer) :-
    evaluator(Question, Answer).
evaluator(worth_of_products, worth(0, 0, 0)).
evaluator(absent_effects, []).
evaluator(use_loss(_), done).
evaluator(inputs, 0-0).

best_cuts(Most, Region, Cuts) :-
    findall(Gain-Cut, limit(Most, order_by([desc(Gain)], ( cut(Region, Cut), gain([[Cut|Region]], [], Gain) ))), Cuts).

learned(Options, Sorted) :-
    once(learn(evaluator, [rows(100), columns(2), in_committee(true)|Options], learned(Rules, [], _))),
    pairs_values(Rules, All),
    msort(All, Sorted).

tests_x(Conditions) :-
    member(Condition, Conditions),
    arg(1, Condition, x).

test(the_stepping_stone_is_pruned, Rules == [[], [x > 3, z > 5]]) :-
    learned([], Rules).
test(max_rules, Rules == [[]]) :-
    learned([max_rules(1)], Rules).
test(forbidden, Rules == [[], [z > 5]]) :-
    learned([forbidden(plunit_additive:tests_x)], Rules).
test(a_useless_known_rule_stays, Rules == [[], [x =< 1], [x > 3, z > 5]]) :-
    learned([known([[x =< 1], [x > 3, z > 5]])], Rules).

test(more_columns_raise_the_price, true(Many > Few)) :-
    prices(revision, table(100, 2, 1), 0, 0, Prices1), condition_price(Prices1, Few),
    prices(revision, table(100, 200, 1), 0, 0, Prices2), condition_price(Prices2, Many).

:- end_tests(additive).
