:- module(r2_why,
          [ why/1                       % +Case
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [member/2, sum_list/2]).
:- use_module(r2_effects, [effect_value/3]).
:- use_module(r2_facts, [theory_rule/3, target/2, attribute_domain/3, combination/1, feature/2]).
:- use_module(r2_layout, [attribute_slot/2, laid_effect/3, laid_rule/4]).
:- use_module(r2_levels, [known_level/3]).
:- use_module(r2_points, [case_point/2]).
:- use_module(r2_predict, [held_prediction/2, rule_shares/2, rule_value/3, unheld_prediction/2]).
:- use_module(r2_values, [entry_value/3]).

/** <module> How a prediction came about, in words
*/

%!  why(+Case) is det.
%
%   Print the prediction, the stand-ins and features that it used, what each
%   rule and each effect added, and every limit that applied.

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
    (   feature(Name, _)
    ->  (   float(Entry)
        ->  format('  ~q is ~6g~n', [Name, Entry])
        ;   entry_value(Name, Entry, Level)
        ->  format('  ~q is ~q~n', [Name, Level])
        ;   format('  ~q is undefined, and counts as ~q~n', [Name, StandIn])
        )
    ;   Domain = nominal(_),
        memberchk(Name=Level, Case)
    ->  (   known_level(Name, Level, _)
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
        once(laid_rule(Id, _, Terms, Limits)),
        (   holds_effects(Id)
        ->  tell_effects(Id, Terms, Limits, Point)
        ;   true
        ),
        forall(( member(Limit, Limits) ; laid_effect(Id, _, Limit) ), tell_limit(Point, Limit))
    ;   format(' applies, but has a higher MAD~n')
    ).

% A slope is an effect too, where the first rule of a sum has nothing else.
holds_effects(Id) :-
    laid_effect(Id, _, _).
holds_effects(1) :-
    combination(sum),
    laid_rule(1, [], Terms, [_|_]),
    \+ memberchk(_*[_, _|_], Terms).

% The effects that move this prediction most come first.
tell_effects(Id, Terms, Limits, Point) :-
    findall(Constant, member(Constant*[], Terms), Constants),
    sum_list(Constants, Baseline),
    format('    the baseline is ~6g~n', [Baseline]),
    findall(Size-(Label-Amount),
            (   (   member(Term, Terms), term_share(Limits, Point, Term, Label, Amount)
                ;   effect_share(Id, Point, Label, Amount)
                ),
                Size is abs(Amount)
            ),
            Shares),
    sort(1, @>=, Shares, Ordered),
    forall(member(_-(Label-Amount), Ordered), format('    ~q adds ~6g~n', [Label, Amount])).

effect_share(Id, Point, Name, Amount) :-
    laid_effect(Id, Name, limit(Slot, _, _)),
    arg(Slot, Point, Entry),
    effect_value(Slot, Entry, Amount).

term_share(Limits, Point, Coefficient*Factors, Label, Amount) :-
    maplist(factor_name, Factors, [First|Others]),
    foldl(times_name, Others, First, Label),
    foldl(times_factor(Limits, Point), Factors, Coefficient, Amount).

factor_name(Slot-_, Name) :-
    once(attribute_slot(Name, Slot)).

times_name(Name, Label, Label*Name).

times_factor(Limits, Point, Slot-Centre, Product0, Product) :-
    memberchk(limit(Slot, Low, High), Limits),
    arg(Slot, Point, Entry),
    Product is Product0*(min(max(Entry, Low), High) - Centre) + 0.0.     % adding 0.0 turns -0.0 into 0.0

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
