:- module(r2_monotonicity,
          [ monotonicity_violation/4    % ?Name, ?Direction, -Case1, -Case2
          ]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(lists), [member/2]).
:- use_module(r2_boxes, [box_holds/2, middle_point/2, narrowed_box/3, nearest_point/3, opposite_check/2]).
:- use_module(r2_branch, [chosen_cut/4, least/5, out_of_budget/1, probe_point/3]).
:- use_module(r2_ceiling, [every_rule/1]).
:- use_module('../theory/r2_facts', [attribute/2, must_be_column/1, target_unit/1]).
:- use_module('../theory/r2_layout', [input_slot/2]).
:- use_module('../theory/r2_points', [stand_in_point/1, point_case/2, moved_point/3, with_slot/4, slot_spread/2, tidy_point/3]).
:- use_module('../theory/r2_predict', [point_prediction/2]).
:- use_module(r2_regions, [stated_box/2]).
:- use_module(r2_risks, [feature_along/3, is_step/2, risk/6]).

:- set_prolog_flag(optimise, true).

/** <module> Cases where the prediction moves the wrong way along a column

Boxes are cut until each is free of risk, or shows a violation. A cut along
the column leaves three boxes: the two sides, and the step from the last
float of one to the first of the other.
*/

%!  monotonicity_violation(?Name, ?Direction, -Case1, -Case2) is nondet.
%
%   Case2 is Case1 with a higher value of the column Name, yet its prediction
%   goes against Direction, which is `increasing` or `decreasing`. Both lie
%   within what training saw. There is one answer for each Name and Direction
%   that has a violation beyond a billionth of the target's spread.
%
%   @error budget_exhausted(no_violation_found(Name, Direction))

monotonicity_violation(Name, Direction, Case1, Case2) :-
    ( var(Direction) -> true ; must_be(oneof([increasing, decreasing]), Direction) ),
    (   var(Name)
    ->  true
    ;   must_be_column(Name),
        ( attribute(Name, numeric) -> true ; type_error(numeric_attribute, Name) )
    ),
    input_slot(Name, Slot),
    slot_spread(Slot, _),
    wrong_sign(Direction, Sign),
    stated_box([], Seen),
    narrowed_box(Slot-present, Seen, Box),
    arg(Slot, Box, span(Low, High, _)),
    Width is High - Low,
    target_unit(Unit),
    Noise is 1.0e-9*Unit,
    Along = along(Slot, Sign, Width, Noise),
    every_rule(Rules),
    least(visit_for_violation(Along), [Box], Rules, 0.0, outcome(End, _, _-Found)),
    (   End == exhausted
    ->  out_of_budget(no_violation_found(Name, Direction))
    ;   Found \== none,
        violation_cases(Along, Box, Found, Case1, Case2)
    ).

wrong_sign(increasing, -1.0).
wrong_sign(decreasing, 1.0).

% Large boxes come first, since a violation that is easy to find is the most telling.
visit_for_violation(Along, node(Box, Rules, Depth), Best0, Best, Floor, Parts) :-
    Floor is float(Depth),
    (   risk(Along, Box, Rules, Depth, Gains, Hint)
    ->  (   violation_in(Along, Box, Gains, Found)
        ->  Best = -1.0e300-Found,
            Parts = []
        ;   Best = Best0,
            findall(Part, part_along(Along, Hint, Depth, Box, Part), Parts)
        )
    ;   Best = Best0,
        Parts = []
    ).

violation_in(Along, Box, Gains, Point-High) :-
    Along = along(Slot, _, _, Noise),
    arg(Slot, Box, span(Low, High, _)),
    (   stand_in_point(StandIns),
        compound_name_arguments(StandIns, Name, Entries),
        findall(Number, ( member(Entry, Entries), Number is Entry ), Numbers),
        compound_name_arguments(Typical, Name, Numbers),
        nearest_point(Box, Typical, Base)
    ;   middle_point(Box, Base)
    ;   probe_point(Box, Gains, Base)
    ),
    moved_point(Base, [Slot-Low], Point),
    wrong_move(Along, Point, High, Move),
    Move > Noise.

wrong_move(along(Slot, Sign, _, _), Point, Higher, Move) :-
    moved_point(Point, [Slot-Higher], Other),
    point_prediction(Point, Before),
    point_prediction(Other, After),
    Move is Sign*(After - Before).

part_along(Along, Hint0, Depth, Box, Part) :-
    Along = along(Slot, _, _, _),
    arg(Slot, Box, span(Low, High, _)),
    (   is_step(Low, High)
    ->  with_slot(Slot, Box, span(Low, Low, no), Cuttable),
        ( Hint0 = Slot-_ -> Hint = none ; Hint = Hint0 )
    ;   Cuttable = Box,
        Hint = Hint0
    ),
    column_cut(Slot, Hint, Depth, Cuttable, Cut-Check),
    (   ( Side = Check ; opposite_check(Check, Side) ),
        narrowed_box(Cut-Side, Box, Part)
    ;   Cut == Slot,
        arg(1, Check, T),
        Next is nexttoward(T, High),
        with_slot(Slot, Box, span(T, Next, no), Part)
    ).

% A cut in a feature that moves with the column would lose the pairs that cross it.
column_cut(Slot, Hint, Depth, Box, Test) :-
    chosen_cut(Hint, Depth, Box, Feature-Check),
    (   feature_along(Slot, Feature, _)
    ->  with_slot(Feature, Box, span(0.0, 0.0, no), Settled),
        column_cut(Slot, Feature-half, Depth, Settled, Test)
    ;   Test = Feature-Check
    ).

% Round the numbers, while most of the wrong move remains.
violation_cases(Along, Box, Lower0-High0, Case1, Case2) :-
    Along = along(Slot, _, _, Noise),
    wrong_move(Along, Lower0, High0, Move),
    Enough is max(0.9*Move, Noise),
    tidy_point(still_wrong(Along, Box, Enough, High0), Lower0, Lower),
    moved_point(Lower, [Slot-High0], Higher0),
    tidy_point(still_above(Along, Box, Enough, Lower), Higher0, Higher),
    point_case(Lower, Case1),
    point_case(Higher, Case2).

still_wrong(Along, Box, Enough, High, Point) :-
    Along = along(Slot, _, _, _),
    arg(Slot, Point, Low),
    Low < High,
    box_holds(Box, Point),
    wrong_move(Along, Point, High, Move),
    Move >= Enough.

still_above(Along, Box, Enough, Lower, Point) :-
    Along = along(Slot, _, _, _),
    arg(Slot, Point, High),
    moved_point(Lower, [Slot-High], Point),
    box_holds(Box, Point),
    still_wrong(Along, Box, Enough, High, Lower).
