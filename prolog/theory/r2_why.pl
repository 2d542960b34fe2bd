:- module(r2_why,
          [ why/1                       % +Case
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(r2_facts, [theory_rule/3, target/2, attribute_domain/3]).
:- use_module(r2_layout, [attribute_slot/2, feature_slot/4, laid_rule/4]).
:- use_module(r2_points, [case_point/2]).
:- use_module(r2_predict, [held_prediction/2, rule_shares/2, rule_value/3, unheld_prediction/2]).
:- use_module(r2_values, [entry_value/3, known_level/4]).

/** <module> How a prediction came about, in words
*/

%!  why(+Case) is det.
%
%   Print the prediction, the stand-ins and features that it used, what each
%   rule added, and every limit that applied.

why(Case) :-
    case_point(Case, Point),
    unheld_prediction(Point, Value),
    held_prediction(Value, Prediction),
    once(target(Target, _)),
    format('~q is predicted as ~6g.~n', [Target, Prediction]),
    forall(attribute_slot(Name, Slot), tell_attribute(Case, Point, Name, Slot)),
    rule_shares(Point, Shares),
    forall(( theory_rule(Id, _, _), rule_value(Id, Point, _) ; Id = otherwise, memberchk(Id-_, Shares) ),
           tell_rule(Id, Point, Shares)),
    (   Value =:= Prediction
    ->  true
    ;   format('  the rules give ~6g, which is held to the limit of ~6g~n', [Value, Prediction])
    ).

tell_attribute(Case, Point, Name, Slot) :-
    arg(Slot, Point, Entry),
    once(attribute_domain(Name, Domain, StandIn)),
    (   feature_slot(Name, _, _, _)
    ->  (   float(Entry)
        ->  format('  ~q is ~6g~n', [Name, Entry])
        ;   format('  ~q is undefined, and counts as ~q~n', [Name, StandIn])
        )
    ;   Domain = nominal(Levels),
        memberchk(Name=Level, Case)
    ->  (   known_level(Name, Levels, Level, _)
        ->  true
        ;   format('  ~q has the unseen level ~q, and counts as ~q~n', [Name, Level, StandIn])
        )
    ;   float(Entry)
    ->  true
    ;   format('  ~q is missing, and counts as ~q~n', [Name, StandIn])
    ).

tell_rule(Id, Point, Shares) :-
    (   theory_rule(Id, Conditions, _)
    ->  conditions_text(Conditions, Reason),
        format('  rule ~d (~w)', [Id, Reason])
    ;   format('  otherwise (no rule applies)')
    ),
    (   memberchk(Id-Amount, Shares)
    ->  once(rule_value(Id, Point, Value)),
        (   Value =:= Amount
        ->  format(' adds ~6g~n', [Amount])
        ;   format(' gives ~6g, and adds ~6g to the mean~n', [Value, Amount])
        ),
        once(laid_rule(Id, _, _, Limits)),
        forall(member(Limit, Limits), tell_limit(Point, Limit))
    ;   format(' applies, but has a higher MAD~n')
    ).

tell_limit(Point, limit(Slot, Low, High)) :-
    arg(Slot, Point, Entry),
    Inside is min(max(Entry, Low), High),
    (   Inside =:= Entry
    ->  true
    ;   once(attribute_slot(Name, Slot)),
        entry_value(Name, Inside, Value),
        format('    with ~q held to the limit of ~q~n', [Name, Value])
    ).

conditions_text([], always).
conditions_text([Condition|Conditions], Text) :-
    maplist(condition_text, [Condition|Conditions], Texts),
    atomic_list_concat(Texts, ', ', Text).

condition_text(Condition, Text) :-
    (   Condition =.. [Operator, Name, Value]
    ->  format(atom(Text), '~q ~w ~W', [Name, Operator, Value, [quoted(true), spacing(next_argument)]])
    ;   format(atom(Text), '~q', [Condition])
    ).
