:- module(r2_monotonicity,
          [ monotonicity_violation/4    % ?Name, ?Direction, -Case1, -Case2
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(lists), [max_member/2, member/2, nth0/3, subtract/3]).
:- use_module(r2_boxes).
:- use_module(r2_branch).
:- use_module(r2_ceiling).
:- use_module(r2_facts, [attribute/2, combination/1, must_be_column/1, prediction_limits/2, target_unit/1]).
:- use_module(r2_formulas, [formula_derivative/3, formula_input/2, formula_range/3]).
:- use_module(r2_layout, [feature_slot/4, input_slot/2, plain_test/2]).
:- use_module(r2_points).
:- use_module(r2_predict, [point_prediction/2]).
:- use_module(r2_regions, [stated_box/2]).
:- use_module(r2_taylor, [polynomial_form//5]).

:- set_prolog_flag(optimise, true).

/** <module> Cases where the prediction moves the wrong way along a column

It can do so in two ways: by a wrong slope, or by a wrong jump where a test
changes. A box is cleared when ceilings rule out both. A cut along the column
leaves three boxes: the two sides, and the step from one float to the next.

The search is along(Slot, Sign, Width, Noise): Sign times the prediction must
not rise by more than Noise as Slot rises across its training range, Width.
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

is_step(Low, High) :-
    nexttoward(Low, High) >= High.

% A cut in a feature that moves with the column would lose the pairs that cross it.
column_cut(Slot, Hint, Depth, Box, Test) :-
    chosen_cut(Hint, Depth, Box, Feature-Check),
    (   feature_along(Slot, Feature, _)
    ->  with_slot(Feature, Box, span(0.0, 0.0, no), Settled),
        column_cut(Slot, Feature-half, Depth, Settled, Test)
    ;   Test = Feature-Check
    ).

feature_along(Slot, Feature, Formula) :-
    feature_slot(_, Feature, Formula, _),
    once(formula_input(Formula, Slot)).

%   risk(+Along, +Box, +Rules, +Depth, -Gains, -Hint) is semidet.
%
%   Fails if Box holds no violation.

risk(Along, Box, Rules, Depth, Gains, Hint) :-
    Along = along(Slot, _, _, Noise),
    arg(Slot, Box, span(Low, High, _)),
    Low < High,
    open_thresholds(Rules, Slot, Thresholds),
    (   Thresholds \== [],
        \+ is_step(Low, High)
    ->  length(Thresholds, Count),
        Position is Count // 2,
        nth0(Position, Thresholds, T),
        Gains = [], Hint = Slot-up_to(T)
    ;   (   feature_along(Slot, Feature, _),
            arg(Feature, Box, span(_, _, maybe(_))),
            once(rules_use(Rules, Feature))
        ->  Gains = [], Hint0 = Feature-half
        ;   findall(Mover-Pace, slot_pace(Slot, Box, Mover, Pace), Paces),
            findall(Ceiling, wrong_ceiling(Along, Paces, Box, Rules, Ceiling), Ceilings),
            max_member(ceiling(Top, Gains, Hint0), Ceilings),
            Top > Noise
        ),
        unless_held(Box, Rules, Depth, Hint0, Hint)
    ).

open_thresholds(Rules, Slot, Thresholds) :-
    findall(T, ( member(live(Open, _), Rules), plain_test(Open, Slot-Check), compound(Check), arg(1, Check, T) ), All),
    sort(All, Thresholds).

rules_use(Rules, Slot) :-
    member(live(Open, _-Limits), Rules),
    ( plain_test(Open, Slot-_) ; memberchk(limit(Slot, _, _), Limits) ).

% Fails if the prediction stays at one of its limits throughout the box.
unless_held(Box, Rules, Depth, Hint0, Hint) :-
    (   prediction_limits(Low, High),
        middle_point(Box, Middle),
        point_prediction(Middle, Prediction),
        ( Prediction =:= Low -> Sign = 1.0 ; Prediction =:= High, Sign = -1.0 )
    ->  value_ceiling(Rules, Sign, Box, ceiling(Top, _, Cut)),
        Top > Sign*Prediction,
        ( Cut \== none, Depth mod 3 =\= 0 -> Hint = Cut ; Hint = Hint0 )
    ;   Hint = Hint0
    ).

% Least-Most is how fast a slot moves as the column rises.
slot_pace(Slot, _, Slot, 1.0-1.0).
slot_pace(Slot, Box, Feature, Least-Most) :-
    feature_along(Slot, Feature, Formula),
    arg(Feature, Box, span(Low, High, no)),
    Low < High,
    formula_derivative(Formula, Slot, Derivative),
    (   formula_range(Derivative, Box, range(Least, Most, _))
    ->  true
    ;   Least = -1.0e100, Most = 1.0e100
    ).

wrong_ceiling(along(Slot, Sign, Width, _), Paces, Box, Rules0, Ceiling) :-
    arg(Slot, Box, span(Low, High, _)),
    \+ is_step(Low, High),
    findall(Mover-up_to(T), moving_threshold(Paces, Rules0, Mover, _, T), Tests),
    (   Tests = [_, _, _, _|_]
    ->  Side = Box
    ;   foldl(either_side, Tests, Box, Side)
    ),
    live_rules(Rules0, Side, Rules),
    Scale is Sign*Width,
    theory_form(slope_form(Paces), Rules, Scale, Side, Centre, Pulls, []),
    form_ceiling(Centre, Pulls, Side, Ceiling).
wrong_ceiling(along(_, Sign, _, _), Paces, Box, Rules, Ceiling) :-
    moving_threshold(Paces, Rules, Mover, Least-Most, T),
    (   Most > 0, Upward = Sign
    ;   Least < 0, Upward is -Sign
    ),
    jump_ceiling(Mover, T, Upward, Box, Rules, Ceiling).

moving_threshold(Paces, Rules, Mover, Pace, T) :-
    member(Mover-Pace, Paces),
    open_thresholds(Rules, Mover, Thresholds),
    member(T, Thresholds).

either_side(Slot-up_to(T), Box0, Box) :-
    ( Check = up_to(T) ; Check = above(T) ),
    narrowed_box(Slot-Check, Box0, Box).

% Sign times the jump as Slot passes T. In a sum, the rules on both sides cancel.
jump_ceiling(Slot, T, Sign, Box, Rules, Ceiling) :-
    Next is nexttoward(T, 1.0e101),
    with_slot(Slot, Box, span(T, T, no), Before),
    with_slot(Slot, Box, span(Next, Next, no), After),
    live_rules(Rules, Before, Old),
    live_rules(Rules, After, New),
    Old \== New,
    (   combination(sum)
    ->  subtract(Old, New, Lost),
        subtract(New, Old, Won)
    ;   Lost = Old, Won = New
    ),
    Opposite is -Sign,
    theory_form(value_form, Won, Sign, After, Rise, Pulls, Rest),
    theory_form(value_form, Lost, Opposite, Before, Fall, Rest, []),
    Centre is Rise + Fall,
    form_ceiling(Centre, Pulls, Before, Ceiling).

% A rule's slope, by the chain rule over the slots that move.
slope_form(Paces, Rule, Scale, Box, Centre) -->
    slope_parts(Paces, Rule, Scale, Box, 0.0, Centre).

slope_parts([], _, _, _, Centre, Centre) --> [].
slope_parts([Slot-Pace|Paces], Id-Limits, Scale, Box, Centre0, Centre) -->
    (   { memberchk(limit(Slot, Least, Most), Limits),
          arg(Slot, Box, span(Low, High, _)),
          High > Least, Low < Most
        }
    ->  { held_pace(Low-High, Least-Most, Pace, Slowest-Fastest, Cut),
          First is Scale*Slowest,
          Second is Scale*Fastest
        },
        (   { First =:= Second }
        ->  polynomial_form(Id/Slot, Limits, First, Box, Own)
        ;   higher_slope(Id/Slot, Limits, First, Second, Box, Slot-Cut, Own)
        ),
        { Centre1 is Centre0 + Own }
    ;   { Centre1 = Centre0 }
    ),
    slope_parts(Paces, Id-Limits, Scale, Box, Centre1, Centre).

% Beyond its limits, a rule's input stands still.
held_pace(Low-High, Least-Most, Slowest0-Fastest0, Slowest-Fastest, Cut) :-
    (   ( Low < Least -> Bend = Least ; High > Most, Bend = Most )
    ->  Slowest is min(Slowest0, 0.0),
        Fastest is max(Fastest0, 0.0),
        Cut = up_to(Bend)
    ;   Slowest = Slowest0, Fastest = Fastest0, Cut = half
    ).

higher_slope(Key, Limits, First, Second, Box, Slot-Cut, Top) -->
    { findall(Height-Pulls,
              ( member(Scale, [First, Second]),
                polynomial_form(Key, Limits, Scale, Box, Centre, Pulls, []),
                form_top(Pulls, Centre, Height)
              ),
              Ends),
      msort(Ends, [Lower-_, Top-Tilts]),
      Doubt is Top - Lower
    },
    [Slot-pull(0.0, 0.0, Doubt, Cut)],
    foldl(levelled_pull, Tilts).

levelled_pull(Slot-pull(Gain, _, Doubt0, Cut)) -->
    { Doubt is Doubt0 + abs(Gain) },
    [Slot-pull(0.0, 0.0, Doubt, Cut)].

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
