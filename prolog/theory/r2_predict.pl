:- module(r2_predict,
          [ compile_rules/0,
            predict/2,                  % +Case, -Prediction
            point_prediction/2,         % +Point, -Prediction
            unheld_prediction/2,        % +Point, -Value
            held_prediction/2,          % +Value, -Prediction
            rule_value/3,               % ?Id, +Point, -Value
            rule_shares/2,              % +Point, -Shares
            rule_vote/2                 % +Id, -Vote
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/2, member/2, sum_list/2]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(r2_clauses, [assert_optimised/2, goals_body/2]).
:- use_module(r2_effects, [effect_value/3]).
:- use_module(r2_facts, [combination/1, prediction_limits/2, prediction_noise/1, rule_weight/2]).
:- use_module(r2_layout, [laid_effect/3, laid_rule/4]).
:- use_module(r2_points, [case_point/2, stand_in_point/1]).

:- set_prolog_flag(optimise, true).

/** <module> Prediction, from rules compiled to clauses
*/

%!  rule_value(?Id, +Point, -Value) is nondet.
%
%   The rule's conditions hold at Point, where its model gives Value. Rules
%   come in order of precedence, and then the fallback.

:- dynamic rule_value/3.

%!  predict(+Case, ?Prediction:number) is semidet.
%
%   Case is a list of Name=Value. An attribute that it leaves out is missing.
%   A given Prediction is compared as a number, so 20 matches 20.0.

predict(Case, Prediction) :-
    case_point(Case, Point),
    point_prediction(Point, Value),
    (   var(Prediction)
    ->  Prediction = Value
    ;   must_be(number, Prediction),
        prediction_noise(Noise),
        abs(Prediction - Value) =< Noise
    ).

%!  point_prediction(+Point, -Prediction) is det.
%!  unheld_prediction(+Point, -Value) is det.
%!  held_prediction(+Value, -Prediction) is det.
%
%   Value is what the rules give, before the limits on the prediction.

point_prediction(Point, Prediction) :-
    unheld_prediction(Point, Value),
    held_prediction(Value, Prediction).

unheld_prediction(Point, Value) :-
    rule_shares(Point, Shares),
    pairs_values(Shares, Amounts),
    sum_list([0.0|Amounts], Value).

held_prediction(Value, Prediction) :-
    (   prediction_limits(Low, High)
    ->  Prediction is float(min(max(Value, Low), High))
    ;   Prediction = Value
    ).

%!  rule_shares(+Point, -Shares:list(pair)) is det.
%
%   Shares has an Id-Amount pair for each rule that adds to the prediction.

rule_shares(Point, Shares) :-
    once(combination(Combination)),
    (   Combination == best
    ->  once(rule_value(Id, Point, Value)),
        Shares = [Id-Value]
    ;   findall(Id-Value, rule_value(Id, Point, Value), Values),
        (   ( Combination == sum ; Values = [_] )
        ->  Shares = Values
        ;   mean_shares(Values, Shares)
        )
    ).

mean_shares(Values, Shares) :-
    findall(Vote-(Id-Value), ( member(Id-Value, Values), Id \== otherwise, rule_vote(Id, Vote) ), Voters),
    foldl(add_vote, Voters, 0.0, Total),
    findall(Id-Amount, ( member(Vote-(Id-Value), Voters), Amount is Value*(Vote/Total) ), Shares).

add_vote(Vote-_, Total0, Total) :-
    Total is Total0 + Vote.

%!  rule_vote(+Id, -Vote) is det.

rule_vote(Id, Vote) :-
    (   rule_weight(Id, Weight)
    ->  Vote = Weight
    ;   Vote = 1.0
    ).

%!  compile_rules is det.

compile_rules :-
    retractall(rule_value(_, _, _)),
    forall(laid_rule(Id, Tests, Terms, Limits), compile_rule(Id, Tests, Terms, Limits)).

compile_rule(Id, Tests, Terms, Limits) :-
    stand_in_point(StandIns),
    compound_name_arity(StandIns, Name, Size),
    compound_name_arity(Point, Name, Size),
    compound_name_arity(Held, Name, Size),
    maplist(test_goal(Point), Tests, Checks),
    maplist(limit_goal(Point, Held), Limits, Holds),
    foldl(add_term(Held), Terms, 0.0, Polynomial),
    findall(Slot, laid_effect(Id, _, limit(Slot, _, _)), Slots),
    foldl(add_effect(Point), Slots, LookUps, Polynomial, Sum),
    append([Checks, Holds, LookUps, [Value is Sum]], Goals),
    assert_optimised(rule_value(Id, Point, Value), Goals).

test_goal(Point, Test, Goal) :-
    (   Test = unless(Tests)
    ->  maplist(test_goal(Point), Tests, Goals),
        goals_body(Goals, Body),
        Goal = (\+ Body)
    ;   Test = Slot-Check,
        arg(Slot, Point, Entry),
        check_goal(Check, Entry, Goal)
    ).

check_goal(above(T), Entry, Entry > T).
check_goal(up_to(T), Entry, Entry =< T).
check_goal(among(Bits), Entry, getbit(Bits, Entry) =:= 1).
check_goal(absent, Entry, compound(Entry)).
check_goal(present, Entry, float(Entry)).

limit_goal(Point, Held, limit(Slot, Low, High), Inside is min(max(Entry, Low), High)) :-
    arg(Slot, Point, Entry),
    arg(Slot, Held, Inside).

add_effect(Point, Slot, effect_value(Slot, Entry, Amount), Sum, Sum + Amount) :-
    arg(Slot, Point, Entry).

add_term(Held, Coefficient*Factors, Sum, Sum + Product) :-
    foldl(multiply_factor(Held), Factors, Coefficient, Product).

multiply_factor(Held, Slot-Centre, Product, Product*Factor) :-
    arg(Slot, Held, Inside),
    (   Centre =:= 0
    ->  Factor = Inside
    ;   Factor = Inside - Centre
    ).
