:- module(r2_counterfactual,
          [ counterfactual/4,           % +Case, +Goal, +Allowed, -NewCase
            counterfactual/5            % +Case, +Goal, +Allowed, -NewCase, -Cost
          ]).
:- use_module(library(apply), [foldl/4, maplist/2, maplist/3]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(library(record), [(record)/1]).
:- use_module(r2_affine, [contracted_box/4, with_cut/3]).
:- use_module(r2_boxes, [narrowed_box/3, box_where/3, restricted_feature/2, box_holds/2]).
:- use_module(r2_branch,
              [ minimise/3, node_box/2, node_rules/2, node_depth/2, better/3, cut_boxes/4, probe_point/4,
                out_of_budget/1
              ]).
:- use_module(r2_grid, [grid_through/3]).
:- use_module(r2_regions, [derived_domain/1, training_domain/2]).
:- use_module(r2_relaxation,
              [ relaxed_box/6, least_cost/3, relaxation_box/2, relaxation_bound/2, relaxation_nearest/2,
                relaxation_need/2, can_move/1, relaxed_point/3, rounded_solution/3, timed_solution/4,
                fraction_cut/4, envelope_cut/3
              ]).
:- use_module(r2_upper_bound, [every_rule/1, prediction_bound/4]).
:- use_module('../theory/r2_advice', [must_be_open/2]).
:- use_module('../theory/r2_facts', [prediction_limits/2, rounding_margin/2]).
:- use_module('../theory/r2_names', [must_be_column/1]).
:- use_module('../theory/r2_layout', [input_slot/2]).
:- use_module('../theory/r2_levels', [level_position/3]).
:- use_module('../theory/r2_points', [case_point/2, moved_point/3, with_slot/4, slot_spread/2, tidy_point/3]).
:- use_module('../theory/r2_predict', [point_prediction/2, unheld_prediction/2]).
:- use_module('../theory/r2_values', [entry_value/3]).

:- set_prolog_flag(optimise, true).

/** <module> The smallest changes that bring a prediction to a goal

The problem is to move the point `origin` in `slots`, staying on `grid`, until
`sign` times its prediction is at least `level`. The search aims higher by
`margin`, so that another order of rounding still reaches the goal.

Each box is relaxed to a knapsack problem (r2_relaxation). Its cost is the box's
lower bound, and its solution, rounded, is the point to try.
*/

:- record(recourse(origin, slots, grid, sign, level, margin)).

% The search and the rounding of its answer may each add this much to the cost,
% which keeps the promise of 0.001 with room to spare.
cost_tolerance(1.0e-4).

% A second try aims higher by this many times what the first one lacked.
overshoot(1.5).

%!  counterfactual(+Case, +Goal, +Allowed, --NewCase) is nondet.
%!  counterfactual(+Case, +Goal, +Allowed, --NewCase, --Cost) is nondet.
%
%   NewCase differs from Case only in the Allowed columns, within what
%   training saw, and meets Goal: at_least(Y) or at_most(Y). A number's
%   change costs its size in standard deviations, and a change of level 1.
%   A column of whole numbers changes only to a whole number.
%
%   The first answer is the cheapest, to within 0.001. Each later one is the
%   cheapest that avoids a part of every earlier one: it leaves one of those
%   numbers alone, or does not take one of those levels.
%
%   @error budget_exhausted(counterfactual(Best, cost_at_least(Cost))), where
%   Best is a case that meets the goal, or `none`.

counterfactual(Case, Goal, Allowed, NewCase) :-
    counterfactual(Case, Goal, Allowed, NewCase, _).

counterfactual(Case, Goal, Allowed, NewCase, Cost) :-
    must_be_open([NewCase], 'put a variable there; the first and third arguments say what may change'),
    must_be_open([Cost], 'put a variable there and compare it, as in Cost =< 2'),
    case_point(Case, Origin),
    goal_level(Goal, Sign, Level),
    must_be(list, Allowed),
    maplist(must_be_column, Allowed),
    point_prediction(Origin, Prediction),
    (   Sign*Prediction >= Level
    ->  NewCase = Case,
        Cost = 0.0
    ;   \+ ( prediction_limits(Low, High), Level > max(Sign*Low, Sign*High) ),
        findall(Slot, ( input_slot(Name, Slot), memberchk(Name, Allowed) ), Slots),
        grid_through(Origin, Slots, Grid),
        rounding_margin(Level, Margin),
        make_recourse([origin(Origin), slots(Slots), grid(Grid), sign(Sign), level(Level), margin(Margin)], Problem),
        findall(Domain, reachable_domain(Origin, Slots, Domain), Domains),
        compound_name_arguments(Box, box, Domains),
        cheapest_first(Problem, Case, [Box], Point),
        changed_case(Problem, Case, Point, NewCase),
        change_cost(Problem, Point, Cost)
    ).

goal_level(Goal, Sign, Level) :-
    must_be(nonvar, Goal),
    (   memberchk(Goal-Sign, [at_least(Value)-1.0, at_most(Value)-(-1.0)])
    ->  must_be(between(-1.0e100, 1.0e100), Value),
        Level is Sign*Value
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
    derived_domain(Domain).

entry_domain(Entry, Domain) :-
    (   integer(Entry)
    ->  Bit is 1 << Entry,
        Domain = levels(Bit)
    ;   Entry = +(StandIn)
    ->  Domain = span(StandIn, StandIn, yes)
    ;   Domain = span(Entry, Entry, no)
    ).

% A missing value may be filled in, but no value is ever made missing.
widened_domain(levels(Own), levels(Seen), Name, levels(Bits)) :-
    (   level_position(missing(Name), Name, Position)
    ->  Bits is Own \/ (Seen xor (1 << Position))
    ;   Bits = Seen
    ).
widened_domain(span(Own, _, Missing), span(Least, Most, _), _, span(Low, High, Gap)) :-
    Low is min(Own, Least),
    High is max(Own, Most),
    ( Missing == yes -> Gap = maybe(Own) ; Gap = no ).

cheapest_first(Problem, Case, Boxes, Point) :-
    cheapest(Problem, Case, Boxes, First),
    (   Point = First
    ;   findall(Part, ( member(Box, Boxes), box_avoiding(Problem, First, Box, Part) ), Parts),
        sort(Parts, Others),
        cheapest_first(Problem, Case, Others, Point)
    ).

cheapest(Problem, Case, Boxes, Point) :-
    every_rule(Rules),
    recourse_grid(Problem, Grid),
    cost_tolerance(Tolerance),
    minimise([visit(visit_for_change(Problem)), rules(Rules), grid(Grid), tolerance(Tolerance)],
             Boxes, outcome(End, Least, _-Found)),
    (   End == proved
    ->  Found \== none,
        polished(Problem, Boxes, Found, Point)
    ;   ( Found == none -> Best = none ; changed_case(Problem, Case, Found, Best) ),
        Lower is max(Least, 0.0),
        out_of_budget(counterfactual(Best, cost_at_least(Lower)))
    ).

box_avoiding(Problem, Point, Box, Part) :-
    recourse_origin(Problem, Origin),
    findall(Avoiding,
            ( changed_slot(Problem, Point, Slot, Entry),
              (   integer(Entry)
              ->  Others is \(1 << Entry),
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

visit_for_change(Problem, Node, Incumbent0, Incumbent, Lower, Parts) :-
    node_box(Node, Box),
    node_rules(Node, Rules),
    recourse_origin(Problem, Origin),
    recourse_grid(Problem, Grid),
    recourse_sign(Problem, Sign),
    recourse_level(Problem, Level),
    prediction_bound(Rules, Sign, Box, Bound),
    relaxed_box(Box, Bound, Origin, Grid, Level, Relaxation),
    relaxation_nearest(Relaxation, Nearest),
    change_cost(Problem, Nearest, EntryCost),
    Incumbent0 = Cost0-_,
    (   least_cost(Relaxation, EntryCost, Lower),
        Lower < Cost0,
        contracted_box(Bound, Level, Box, Reaching)
    ->  first_aim(Problem, Relaxation, Aim),
        rounded_solution(Relaxation, Aim, Rounded),
        timed_solution(Relaxation, Rounded, Timed, Timing),
        findall(Found-Point,
                (   (   once(reaching_point(Problem, Relaxation, Rounded, Point))
                    ;   Timed \== Rounded, Point = Timed, reaches_goal(Problem, Point)
                    ),
                    change_cost(Problem, Point, Found)
                ),
                Answers),
        foldl(better, Answers, Incumbent0, Incumbent),
        Incumbent = Cost-_,
        Slack is min(Cost - EntryCost, 1.0e100),
        recourse_slots(Problem, Slots),
        (   foldl(affordable_box(Origin, Nearest, Slack), Slots, Reaching, Affordable)
        ->  relaxation_cut(Problem, Relaxation, Timing, Cut),
            node_depth(Node, Depth),
            cut_boxes(Cut, Depth, Affordable, Parts)
        ;   Parts = []
        )
    ;   Incumbent = Incumbent0,
        Lower = Cost0,
        Parts = []
    ).

first_aim(Problem, Relaxation, Aim) :-
    recourse_margin(Problem, Margin),
    relaxation_need(Relaxation, Need),
    Aim is Need + 2*Margin.

% The bound is too hopeful, so a second try aims higher by what the first one lacked.
reaching_point(Problem, Relaxation, First, Point) :-
    shortfall(Problem, First, Lack),
    (   Lack =< 0
    ->  Point = First
    ;   (   can_move(Relaxation),
            first_aim(Problem, Relaxation, Aim),
            recourse_margin(Problem, Margin),
            overshoot(Overshoot),
            Higher is max(Aim, 0) + Overshoot*Lack + Margin,
            rounded_solution(Relaxation, Higher, Point)
        ;   relaxation_box(Relaxation, Box),
            restricted_feature(Box, _)
        ->  relaxation_bound(Relaxation, bound(_, Shapes, _, _)),
            recourse_grid(Problem, Grid),
            probe_point(Grid, Box, Shapes, Point)
        ),
        reaches_goal(Problem, Point)
    ).

reaches_goal(Problem, Point) :-
    shortfall(Problem, Point, Lack),
    Lack =< 0.

% As in integer programming, branch on a fraction in the relaxed solution. But while
% the bound is wrong by more than a whole step gains, the cut for its largest error comes first.
relaxation_cut(Problem, Relaxation, Timing, Cut) :-
    first_aim(Problem, Relaxation, Aim),
    (   fraction_cut(Relaxation, Aim, Step, Fraction),
        relaxed_point(Relaxation, Aim, Relaxed),
        shortfall(Problem, Relaxed, Lack),
        Lack < Step
    ->  Cut = Fraction
    ;   relaxation_bound(Relaxation, Bound),
        envelope_cut(Relaxation, Aim, Envelope),
        foldl(with_cut, [Envelope, Timing], Bound, bound(_, _, Cut, _))
    ).

shortfall(Problem, Point, Lack) :-
    recourse_sign(Problem, Sign),
    recourse_level(Problem, Level),
    unheld_prediction(Point, Value),
    Lack is Level - Sign*Value.

% No better answer is further from Nearest than Slack, in any one column.
affordable_box(Origin, Nearest, Slack, Slot, Box0, Box) :-
    (   slot_spread(Slot, Spread)
    ->  arg(Slot, Nearest, Entry),
        Low is nexttoward(Entry - Slack*Spread, -1.0e300),
        High is Entry + Slack*Spread,
        box_where([Slot-above(Low), Slot-up_to(High)], Box0, Box)
    ;   Slack < 1,
        arg(Slot, Origin, Own),
        arg(Slot, Nearest, Own)
    ->  Bit is 1 << Own,
        narrowed_box(Slot-among(Bit), Box0, Box)
    ;   Box = Box0
    ).

% Undo the changes that are not needed, and round the others.
polished(Problem, Boxes, Point0, Point) :-
    recourse_slots(Problem, Slots),
    recourse_margin(Problem, Margin),
    shortfall(Problem, Point0, Lack0),
    Lack is max(Lack0, -Margin),
    foldl(undo_change(Problem, Lack), Slots, Point0, Point1),
    change_cost(Problem, Point1, Cost),
    tidy_point(as_good(Problem, Boxes, Point1, Lack, Cost), Point1, Point).

undo_change(Problem, Lack, Slot, Point0, Point) :-
    recourse_origin(Problem, Origin),
    arg(Slot, Origin, Entry),
    moved_point(Point0, [Slot-Entry], Undone),
    shortfall(Problem, Undone, Left),
    ( Left =< Lack -> Point = Undone ; Point = Point0 ).

as_good(Problem, Boxes, Point0, Lack, Cost0, Point) :-
    change_cost(Problem, Point, Cost),
    cost_tolerance(Tolerance),
    Cost =< Cost0 + Tolerance,
    forall(changed_slot(Problem, Point, Slot, _), changed_slot(Problem, Point0, Slot, _)),
    once(( member(Box, Boxes), box_holds(Box, Point) )),
    shortfall(Problem, Point, Left),
    Left =< Lack.

changed_slot(Problem, Point, Slot, Entry) :-
    recourse_origin(Problem, Origin),
    recourse_slots(Problem, Slots),
    member(Slot, Slots),
    arg(Slot, Point, Entry),
    \+ arg(Slot, Origin, Entry).

change_cost(Problem, Point, Cost) :-
    recourse_origin(Problem, Origin),
    recourse_slots(Problem, Slots),
    foldl(add_cost(Origin, Point), Slots, 0.0, Cost).

add_cost(Origin, Point, Slot, Cost0, Cost) :-
    arg(Slot, Origin, Old),
    arg(Slot, Point, New),
    (   slot_spread(Slot, Spread)
    ->  Cost is Cost0 + abs(New - Old)/Spread
    ;   Cost is Cost0 + abs(sign(New - Old))
    ).

changed_case(Problem, Case, Point, NewCase) :-
    findall(Name=Value,
            ( changed_slot(Problem, Point, Slot, Entry), input_slot(Name, Slot), entry_value(Name, Entry, Value) ),
            Changes),
    foldl(with_value, Changes, Case, NewCase).

with_value(Name=Value, Case0, Case) :-
    (   append(Before, [Name=_|After], Case0)
    ->  append(Before, [Name=Value|After], Case)
    ;   append(Case0, [Name=Value], Case)
    ).
