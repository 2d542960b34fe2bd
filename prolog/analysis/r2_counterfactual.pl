:- module(r2_counterfactual,
          [ counterfactual/4,           % +Case, +Goal, +Allowed, -NewCase
            counterfactual/5            % +Case, +Goal, +Allowed, -NewCase, -Cost
          ]).
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/3, member/2, nth0/3]).
:- use_module(r2_boxes,
              [ narrowed_box/3, box_where/3, any_feature_value/2, restricted_feature/2, nearest_point/3,
                box_holds/2
              ]).
:- use_module(r2_branch, [least/5, better/3, cut_boxes/4, probe_point/3, out_of_budget/1]).
:- use_module(r2_ceiling, [every_rule/1, reaching_box/4, value_ceiling/4]).
:- use_module('../theory/r2_facts', [attribute_domain/3, must_be_column/1, prediction_limits/2, target_unit/1]).
:- use_module('../theory/r2_layout', [feature_slot/4, input_slot/2]).
:- use_module('../theory/r2_points', [case_point/2, moved_point/3, with_slot/4, slot_spread/2, tidy_point/3]).
:- use_module('../theory/r2_predict', [point_prediction/2, unheld_prediction/2]).
:- use_module(r2_regions, [training_domain/2]).
:- use_module('../theory/r2_values', [entry_value/3]).

:- set_prolog_flag(optimise, true).

/** <module> The smallest changes that bring a prediction to a goal

A quest is quest(Origin, Slots, Sign, Height, Margin): move the point Origin
in Slots until Sign times its prediction is at least Height. It aims higher by
Margin, so that another order of rounding still reaches the goal.
*/

%!  counterfactual(+Case, +Goal, +Allowed, -NewCase) is nondet.
%!  counterfactual(+Case, +Goal, +Allowed, -NewCase, -Cost) is nondet.
%
%   NewCase differs from Case only in the Allowed columns, within what
%   training saw, and meets Goal: at_least(Y) or at_most(Y). A number's
%   change costs its size in standard deviations, and a change of level 1.
%
%   The first answer is the cheapest, to within 0.001. Each later one is the
%   cheapest that avoids a part of every earlier one: it leaves one of those
%   numbers alone, or does not take one of those levels.
%
%   @error budget_exhausted(counterfactual(Best, cost_at_least(Floor))), where
%   Best is a case that meets the goal, or `none`.

counterfactual(Case, Goal, Allowed, NewCase) :-
    counterfactual(Case, Goal, Allowed, NewCase, _).

counterfactual(Case, Goal, Allowed, NewCase, Cost) :-
    case_point(Case, Origin),
    goal_height(Goal, Sign, Height),
    must_be(list, Allowed),
    maplist(must_be_column, Allowed),
    point_prediction(Origin, Prediction),
    (   Sign*Prediction >= Height
    ->  NewCase = Case,
        Cost = 0.0
    ;   \+ ( prediction_limits(Low, High), Height > max(Sign*Low, Sign*High) ),
        findall(Slot, ( input_slot(Name, Slot), memberchk(Name, Allowed) ), Slots),
        target_unit(Unit),
        Margin is 1.0e-10*Unit + 1.0e-14*abs(Height),
        Quest = quest(Origin, Slots, Sign, Height, Margin),
        findall(Domain, reachable_domain(Origin, Slots, Domain), Domains),
        compound_name_arguments(Box, box, Domains),
        cheapest_first(Quest, Case, [Box], Point),
        changed_case(Quest, Case, Point, NewCase),
        change_cost(Quest, Point, Cost)
    ).

goal_height(Goal, Sign, Height) :-
    must_be(nonvar, Goal),
    (   memberchk(Goal-Sign, [at_least(Value)-1.0, at_most(Value)-(-1.0)])
    ->  must_be(between(-1.0e100, 1.0e100), Value),
        Height is Sign*Value
    ;   domain_error('at_least(Y) or at_most(Y)', Goal)
    ).

reachable_domain(Origin, Slots, Domain) :-
    input_slot(Name, Slot),
    arg(Slot, Origin, Entry),
    entry_domain(Entry, Own),
    (   memberchk(Slot, Slots)
    ->  training_domain(Name, Seen),
        widened_domain(Own, Seen, Name, Domain)
    ;   Domain = Own
    ).
reachable_domain(_, _, Domain) :-
    feature_slot(_, _, _, StandIn),
    any_feature_value(StandIn, Domain).

entry_domain(Entry, Domain) :-
    (   integer(Entry)
    ->  Domain = levels(Entry)
    ;   Entry = +(StandIn)
    ->  Domain = span(StandIn, StandIn, yes)
    ;   Domain = span(Entry, Entry, no)
    ).

% A missing value may be filled in, but no value is ever made missing.
widened_domain(levels(Own), levels(Seen), Name, levels(Bits)) :-
    once(attribute_domain(Name, nominal(Levels), _)),
    (   nth0(Position, Levels, missing(_))
    ->  Bits is Own \/ (Seen xor (1 << Position))
    ;   Bits = Seen
    ).
widened_domain(span(Own, _, Missing), span(Least, Most, _), _, span(Low, High, Gap)) :-
    Low is min(Own, Least),
    High is max(Own, Most),
    ( Missing == yes -> Gap = maybe(Own) ; Gap = no ).

cheapest_first(Quest, Case, Boxes, Point) :-
    cheapest(Quest, Case, Boxes, First),
    (   Point = First
    ;   findall(Part, ( member(Box, Boxes), box_avoiding(Quest, First, Box, Part) ), Parts),
        sort(Parts, Others),
        cheapest_first(Quest, Case, Others, Point)
    ).

cheapest(Quest, Case, Boxes, Point) :-
    every_rule(Rules),
    least(visit_for_change(Quest), Boxes, Rules, 1.0e-4, outcome(End, Least, _-Found)),
    (   End == proved
    ->  Found \== none,
        polished(Quest, Boxes, Found, Point)
    ;   ( Found == none -> Best = none ; changed_case(Quest, Case, Found, Best) ),
        Floor is max(Least, 0.0),
        out_of_budget(counterfactual(Best, cost_at_least(Floor)))
    ).

box_avoiding(Quest, Point, Box, Part) :-
    Quest = quest(Origin, _, _, _, _),
    findall(Avoiding,
            ( changed_slot(Quest, Point, Slot, Entry),
              (   integer(Entry)
              ->  Others is \Entry,
                  narrowed_box(Slot-among(Others), Box, Avoiding)
              ;   arg(Slot, Origin, Old),
                  entry_domain(Old, Fixed),
                  with_slot(Slot, Box, Fixed, Avoiding)
              )
            ),
            Parts),
    (   memberchk(Box, Parts)
    ->  Part = Box
    ;   member(Part, Parts)
    ).

visit_for_change(Quest, node(Box, Rules, Depth), Best0, Best, Floor, Parts) :-
    Quest = quest(Origin, Slots, Sign, Height, _),
    value_ceiling(Rules, Sign, Box, Ceiling),
    nearest_point(Box, Origin, Nearest),
    change_cost(Quest, Nearest, Entry),
    climbing_moves(Ceiling, Box, Nearest, Start, Moves),
    Best0 = Cost0-_,
    (   climb(Moves, Height - Start, Entry, Floor, _),
        Floor < Cost0,
        reaching_box(Ceiling, Height, Box, Reaching)
    ->  Ceiling = ceiling(_, Gains, Cut),
        (   reaching_point(Quest, Box, Gains, Nearest, Start, Moves, Point)
        ->  change_cost(Quest, Point, Cost1),
            better(Cost1-Point, Best0, Best)
        ;   Best = Best0
        ),
        Best = Cost-_,
        Spare is min(Cost - Entry, 1.0e100),
        (   foldl(affordable_box(Nearest, Spare), Slots, Reaching, Affordable)
        ->  cut_boxes(Cut, Depth, Affordable, Parts)
        ;   Parts = []
        )
    ;   Best = Best0, Floor = Cost0, Parts = []
    ).

% The ceiling is at Start over Nearest. A move lifts it, and the cheapest lift comes first.
climbing_moves(ceiling(Top, Gains, _), Box, Nearest, Start, Moves) :-
    findall(Price-move(Slot, From, To, Lift),
            ( member(Slot-Gain, Gains),
              arg(Slot, Box, span(Low, High, _)),
              arg(Slot, Nearest, From),
              ( Gain > 0 -> To = High ; To = Low ),
              Lift is 2*Gain*(To - From)/(High - Low),
              Lift > 1.0e-200,
              slot_spread(Slot, Spread),
              Price is abs(To - From)/Spread/Lift
            ),
            Priced),
    keysort(Priced, Moves),
    foldl(without_lift, Moves, Top, Start).

without_lift(_-move(_, _, _, Lift), Height0, Height) :-
    Height is Height0 - Lift.

% The cheapest way to lift a plane by Need is to take the moves in order.
climb(_, Need, Cost, Cost, []) :-
    Need =< 0,
    !.
climb([Price-move(Slot, From, To, Lift)|Moves], Need, Cost0, Cost, [Slot-Entry|Changes]) :-
    Taken is min(Need, Lift),
    Entry is max(min(From, To), min(max(From, To), From + (To - From)*Taken/Lift)),
    Cost1 is Cost0 + Price*Taken,
    Left is Need - Taken,
    (   Moves == []
    ->  Cost = Cost1, Changes = []
    ;   climb(Moves, Left, Cost1, Cost, Changes)
    ).

% The ceiling is too hopeful, so a second try aims higher by what the first one lacked.
reaching_point(Quest, Box, Gains, Nearest, Start, Moves, Point) :-
    Quest = quest(_, _, _, Height, Margin),
    Need is Height + 2*Margin - Start,
    climbed_point(Moves, Need, Nearest, First),
    shortfall(Quest, First, Lack),
    (   Lack =< 0
    ->  Point = First
    ;   (   Moves \== [],
            climbed_point(Moves, max(Need, 0) + 1.5*Lack + Margin, Nearest, Point)
        ;   restricted_feature(Box, _)
        ->  probe_point(Box, Gains, Point)
        ),
        shortfall(Quest, Point, Left),
        Left =< 0
    ).

climbed_point(Moves, Need, Nearest, Point) :-
    (   climb(Moves, Need, 0.0, _, Changes)
    ->  moved_point(Nearest, Changes, Point)
    ;   Point = Nearest
    ).

shortfall(quest(_, _, Sign, Height, _), Point, Lack) :-
    unheld_prediction(Point, Value),
    Lack is Height - Sign*Value.

affordable_box(Nearest, Spare, Slot, Box0, Box) :-
    (   slot_spread(Slot, Spread)
    ->  arg(Slot, Nearest, Entry),
        Low is nexttoward(Entry - Spare*Spread, -1.0e300),
        High is Entry + Spare*Spread,
        box_where([Slot-above(Low), Slot-up_to(High)], Box0, Box)
    ;   Box = Box0
    ).

% Undo the changes that are not needed, and round the others.
polished(Quest, Boxes, Point0, Point) :-
    Quest = quest(_, Slots, _, _, Margin),
    shortfall(Quest, Point0, Lack0),
    Lack is max(Lack0, -Margin),
    foldl(undo_change(Quest, Lack), Slots, Point0, Point1),
    change_cost(Quest, Point1, Cost),
    tidy_point(as_good(Quest, Boxes, Point1, Lack, Cost), Point1, Point).

undo_change(Quest, Lack, Slot, Point0, Point) :-
    Quest = quest(Origin, _, _, _, _),
    arg(Slot, Origin, Entry),
    moved_point(Point0, [Slot-Entry], Undone),
    shortfall(Quest, Undone, Left),
    ( Left =< Lack -> Point = Undone ; Point = Point0 ).

as_good(Quest, Boxes, Point0, Lack, Cost0, Point) :-
    change_cost(Quest, Point, Cost),
    Cost =< Cost0 + 1.0e-4,
    forall(changed_slot(Quest, Point, Slot, _), changed_slot(Quest, Point0, Slot, _)),
    once(( member(Box, Boxes), box_holds(Box, Point) )),
    shortfall(Quest, Point, Left),
    Left =< Lack.

changed_slot(quest(Origin, Slots, _, _, _), Point, Slot, Entry) :-
    member(Slot, Slots),
    arg(Slot, Point, Entry),
    \+ arg(Slot, Origin, Entry).

change_cost(quest(Origin, Slots, _, _, _), Point, Cost) :-
    foldl(add_cost(Origin, Point), Slots, 0.0, Cost).

add_cost(Origin, Point, Slot, Cost0, Cost) :-
    arg(Slot, Origin, Old),
    arg(Slot, Point, New),
    (   slot_spread(Slot, Spread)
    ->  Cost is Cost0 + abs(New - Old)/Spread
    ;   Cost is Cost0 + abs(sign(New - Old))
    ).

changed_case(Quest, Case, Point, NewCase) :-
    findall(Name=Value,
            ( changed_slot(Quest, Point, Slot, Entry), input_slot(Name, Slot), entry_value(Name, Entry, Value) ),
            Changes),
    foldl(with_value, Changes, Case, NewCase).

with_value(Name=Value, Case0, Case) :-
    (   append(Before, [Name=_|After], Case0)
    ->  append(Before, [Name=Value|After], Case)
    ;   append(Case0, [Name=Value], Case)
    ).
