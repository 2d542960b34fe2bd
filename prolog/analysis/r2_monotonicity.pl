:- module(r2_monotonicity,
          [ monotonicity_violation/4    % ?Name, ?Direction, -Case1, -Case2
          ]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(lists), [member/2]).
:- use_module(r2_boxes, [box_holds/2, middle_point/2, narrowed_box/3, nearest_point/3, opposite_check/2]).
:- use_module(r2_branch,
              [ minimise/3, node_box/2, node_rules/2, node_depth/2, unbeatable_score/1, chosen_cut/4, probe_point/4,
                out_of_budget/1
              ]).
:- use_module(r2_grid, [snapped_point/4, whole_grid/1]).
:- use_module(r2_regions, [stated_box/2]).
:- use_module(r2_risks,
              [ make_claim/2, claim_slot/2, claim_sign/2, claim_noise/2, claim_grid/2, claim_scale/2, risk/6,
                is_step/3, piece_along/5, feature_along/3
              ]).
:- use_module(r2_upper_bound, [every_rule/1]).
:- use_module('../theory/r2_advice', [must_be_open/2]).
:- use_module('../theory/r2_facts', [prediction_noise/1]).
:- use_module('../theory/r2_names', [attribute/2, must_be_column/1]).
:- use_module('../theory/r2_layout', [calendar_slot/4, input_slot/2]).
:- use_module('../theory/r2_points',
              [stand_in_point/1, point_case/2, moved_point/3, with_slot/4, slot_spread/2, whole_slot/1, tidy_point/3]).
:- use_module('../theory/r2_predict', [point_prediction/2]).

:- set_prolog_flag(optimise, true).

/** <module> Cases where the prediction moves the wrong way along a column

Boxes are cut until each is free of risk, or shows a violation. A cut along
the column leaves three boxes: the two sides, and the step from the last
value of one to the first of the other.
*/

% Rounding the two cases may not shrink the wrong move below this share of it.
kept_share_of_move(0.9).

%!  monotonicity_violation(?Name, ?Direction, --Case1, --Case2) is nondet.
%
%   Case2 is Case1 with a higher value of the column Name, yet its prediction
%   goes against Direction, which is `increasing` or `decreasing`. Both lie
%   within what training saw. There is one answer for each Name and Direction
%   that has a violation beyond a billionth of the target's spread. A column
%   that the theory does not use moves nothing, and so has none.
%
%   @error budget_exhausted(no_violation_found(Name, Direction))

monotonicity_violation(Name, Direction, Case1, Case2) :-
    must_be_open([Case1, Case2], 'put a variable there: the search covers every case, and finds these two itself'),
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
    ( whole_slot(Slot) -> Scale = whole ; Scale = continuous ),
    prediction_noise(Noise),
    whole_grid(Grid),
    make_claim([slot(Slot), scale(Scale), sign(Sign), width(Width), noise(Noise), grid(Grid)], Claim),
    every_rule(Rules),
    minimise([visit(visit_for_violation(Claim)), rules(Rules), grid(Grid)], [Box], outcome(End, _, _-Found)),
    (   End == exhausted
    ->  out_of_budget(no_violation_found(Name, Direction))
    ;   Found \== none,
        violation_cases(Claim, Box, Found, Case1, Case2)
    ).

wrong_sign(increasing, -1.0).
wrong_sign(decreasing, 1.0).

% Large boxes come first, since a violation that is easy to find is the most telling.
visit_for_violation(Claim, Node, Incumbent0, Incumbent, Lower, Parts) :-
    node_box(Node, Box),
    node_rules(Node, Rules),
    node_depth(Node, Depth),
    Lower is float(Depth),
    (   risk(Claim, Box, Rules, Depth, Slopes, Hint)
    ->  (   violation_in(Claim, Box, Slopes, Found)
        ->  unbeatable_score(Score),
            Incumbent = Score-Found,
            Parts = []
        ;   Incumbent = Incumbent0,
            findall(Part, part_along(Claim, Hint, Depth, Box, Part), Parts)
        )
    ;   Incumbent = Incumbent0,
        Parts = []
    ).

violation_in(Claim, Box, Slopes, Point-High) :-
    claim_grid(Claim, Grid),
    claim_slot(Claim, Slot),
    claim_noise(Claim, Noise),
    arg(Slot, Box, span(Low, High, _)),
    (   stand_in_point(StandIns),
        compound_name_arguments(StandIns, Name, Entries),
        findall(Number, ( member(Entry, Entries), Number is Entry ), Numbers),
        compound_name_arguments(Typical, Name, Numbers),
        nearest_point(Box, Typical, Base)
    ;   middle_point(Box, Middle),
        snapped_point(Grid, Box, Middle, Base)
    ;   probe_point(Grid, Box, Slopes, Base)
    ),
    moved_point(Base, [Slot-Low], Point),
    wrong_move(Claim, Point, High, Move),
    Move > Noise.

wrong_move(Claim, Point, Higher, Move) :-
    claim_slot(Claim, Slot),
    claim_sign(Claim, Sign),
    moved_point(Point, [Slot-Higher], Other),
    point_prediction(Point, Before),
    point_prediction(Other, After),
    Move is Sign*(After - Before).

part_along(Claim, Hint0, Depth, Box, Part) :-
    claim_slot(Claim, Slot),
    arg(Slot, Box, span(Low, High, _)),
    claim_scale(Claim, Scale),
    (   is_step(Scale, Low, High)
    ->  with_slot(Slot, Box, span(Low, Low, no), Cuttable),
        ( Hint0 = Slot-_ -> Hint = none ; Hint = Hint0 )
    ;   Cuttable = Box,
        % An exact bound means a wrong slope somewhere, which a shorter move will show.
        ( Hint0 == none -> Hint = Slot-half ; Hint = Hint0 )
    ),
    column_cut(Slot, Hint, Depth, Cuttable, Cut-Check),
    (   Cut == Slot
    ->  arg(1, Check, T),
        piece_along(Scale, Slot, T, Box, Part)
    ;   ( Side = Check ; opposite_check(Check, Side) ),
        narrowed_box(Cut-Side, Box, Part)
    ).

% A cut in a feature that moves with the column would lose the pairs that cross it.
column_cut(Slot, Hint, Depth, Box, Test) :-
    chosen_cut(Hint, Depth, Box, Feature-Check),
    (   feature_along(Slot, Feature, _)
    ->  with_slot(Feature, Box, span(0.0, 0.0, no), Settled),
        column_cut(Slot, Feature-half, Depth, Settled, Test)
    ;   calendar_slot(_, Feature, _, Slot)
    ->  column_cut(Slot, Slot-half, Depth, Box, Test)
    ;   Test = Feature-Check
    ).

% Round the numbers, while most of the wrong move remains.
violation_cases(Claim, Box, Lower0-High0, Case1, Case2) :-
    claim_slot(Claim, Slot),
    claim_noise(Claim, Noise),
    wrong_move(Claim, Lower0, High0, Move),
    kept_share_of_move(Share),
    Enough is max(Share*Move, Noise),
    tidy_point(still_wrong(Claim, Box, Enough, High0), Lower0, Lower),
    moved_point(Lower, [Slot-High0], Higher0),
    tidy_point(still_above(Claim, Box, Enough, Lower), Higher0, Higher),
    point_case(Lower, Case1),
    point_case(Higher, Case2).

still_wrong(Claim, Box, Enough, High, Point) :-
    claim_slot(Claim, Slot),
    arg(Slot, Point, Low),
    Low < High,
    box_holds(Box, Point),
    wrong_move(Claim, Point, High, Move),
    Move >= Enough.

still_above(Claim, Box, Enough, Lower, Point) :-
    claim_slot(Claim, Slot),
    arg(Slot, Point, High),
    moved_point(Lower, [Slot-High], Point),
    box_holds(Box, Point),
    still_wrong(Claim, Box, Enough, High, Lower).
