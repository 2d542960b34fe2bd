:- module(r2_risks,
          [ make_claim/2,               % +Fields, -Claim
            claim_slot/2,               % +Claim, -Slot
            claim_sign/2,               % +Claim, -Sign
            claim_noise/2,              % +Claim, -Noise
            claim_grid/2,               % +Claim, -Grid
            claim_scale/2,              % +Claim, -Scale
            risk/6,                     % +Claim, +Box, +Rules, +Depth, -Slopes, -Hint
            is_step/3,                  % +Scale, +Low, +High
            piece_along/5,              % +Scale, +Slot, +Threshold, +Box, -Piece
            feature_along/3             % +Slot, ?Feature, -Formula
          ]).
:- use_module(library(apply), [foldl/4, include/3]).
:- use_module(library(lists), [append/3, intersection/3, max_member/2, member/2, nth0/3, subtract/3]).
:- use_module(library(record), [(record)/1]).
:- use_module(r2_affine, [affine_bound/4, column_deviations/3]).
:- use_module(r2_boxes, [derived_box/2, middle_point/2, narrowed_box/3]).
:- use_module(r2_calendar_jumps, [daily_jump_form//5, moving_parts/4]).
:- use_module(r2_effect_bounds, [effect_form//4]).
:- use_module(r2_moments, [calendar_box/3, calendar_threshold/4]).
:- use_module(r2_slopes, [theory_slope_form//5]).
:- use_module(r2_upper_bound, [active_rules/3, prediction_bound/4, slot_counts/2, theory_form//5, value_form//4]).
:- use_module('../theory/r2_effects', [effect_slot/2]).
:- use_module('../theory/r2_facts', [combination/1, prediction_limits/2]).
:- use_module('../theory/r2_formulas', [formula_derivative/3, formula_input/2, formula_range/3]).
:- use_module('../theory/r2_layout', [calendar_slot/4, feature_slot/4, plain_test/2]).
:- use_module('../theory/r2_points', [with_slot/4]).
:- use_module('../theory/r2_predict', [point_prediction/2]).

:- set_prolog_flag(optimise, true).

/** <module> Whether a box may hold a violation of monotonicity

The prediction can move the wrong way by a slope, or by a jump where a test
changes, a feature becomes undefined or a calendar part moves on. Upper bounds
must rule out both.

The claim is that `sign` times the prediction does not rise by more than `noise`
as `slot` rises across its training range, `width`. That column's `scale` is
`whole` or `continuous`. A _step_ is a span from one value on that scale to the
next: between two whole numbers, or between two floats.
*/

:- record(claim(slot, scale, sign, width, noise, grid)).

% Slopes are bounded on each side of so many thresholds, which makes 2^N boxes.
most_sided_thresholds(3).

%!  risk(+Claim, +Box, +Rules, +Depth, -Slopes, -Hint) is semidet.
%
%   Fails if Box holds no violation. Otherwise Slopes point to where one is
%   likeliest, and Hint is the cut to make.

risk(Claim, Box, Rules, Depth, Slopes, Hint) :-
    claim_slot(Claim, Slot),
    arg(Slot, Box, span(Low, High, _)),
    Low < High,
    (   moving_parts(Slot, Box, Rules, [Part|Parts])
    ->  calendar_risk(Claim, [Part|Parts], Box, Rules, Depth, Slopes, Hint)
    ;   claim_scale(Claim, whole),
        is_step(whole, Low, High)
    ->  whole_step_risk(Claim, Box, Rules, Depth, Slopes, Hint)
    ;   middle_threshold(Slot, Box, Rules, T)
    ->  Slopes = [],
        Hint = Slot-up_to(T)
    ;   smooth_risk(Claim, Box, Rules, Depth, Slopes, Hint)
    ).

% Along a date whose parts move, any change of day or hour may be a jump. Cuts at
% those take turns, so that steps of both kinds come up early.
calendar_risk(Claim, Parts, Box, Rules, Depth, Slopes, Hint) :-
    claim_slot(Claim, Slot),
    claim_scale(Claim, Scale),
    arg(Slot, Box, span(Low, High, _)),
    (   is_step(Scale, Low, High)
    ->  ends_risk(Claim, Box, Rules, Depth, Slopes, Hint)
    ;   middle_threshold(Slot, Box, Rules, T)
    ->  Slopes = [],
        Hint = Slot-up_to(T)
    ;   (   daily_bound(Claim, Parts, Box, Rules, bound(Upper, Slopes, Cut, _))
        ->  claim_noise(Claim, Noise),
            Upper > Noise
        ;   Slopes = [],
            Cut = none
        ),
        (   Depth mod 2 =:= 0,
            Cut = Other-_,
            Other \== Slot,
            \+ memberchk(Other, Parts)
        ->  Own = Cut
        ;   ( Depth mod 3 =:= 0 -> Unit = day ; Unit = hour ),
            calendar_threshold(Unit, Low, High, T)
        ->  Own = Slot-up_to(T)
        ;   Own = Slot-half
        ),
        unless_held(_, Box, Rules, Depth, Own, Hint)
    ).

% The most that any step of one day in the box can add, times the days in the training range.
daily_bound(Claim, Parts, Box, Rules, Bound) :-
    claim_scale(Claim, whole),
    combination(sum),
    claim_slot(Claim, Slot),
    \+ ( feature_along(Slot, Feature, _), slot_counts(Feature, Rules) ),
    claim_sign(Claim, Sign),
    claim_width(Claim, Width),
    Scale is Sign*Width,
    theory_slope_form([Slot-(1.0-1.0)], Rules, Scale, Box, Slope, Deviations, OfJumps),
    daily_jump_form(Parts, Rules, Scale, Box, Jump, OfJumps, []),
    Centre is Slope + Jump,
    affine_bound(Centre, Deviations, Box, Bound).

middle_threshold(Slot, Box, Rules, T) :-
    arg(Slot, Box, span(Low, High, _)),
    \+ is_step(continuous, Low, High),
    open_thresholds(Rules, Slot, Thresholds),
    length(Thresholds, Count),
    Position is Count // 2,
    nth0(Position, Thresholds, T).

% For a box that is a step between floats, or has no threshold of the column inside.
smooth_risk(Claim, Box, Rules, Depth, Slopes, Hint) :-
    claim_noise(Claim, Noise),
    worst_bound(Claim, Box, Rules, bound(Upper, Slopes, Cut, _)),
    Upper > Noise,
    unless_held(_, Box, Rules, Depth, Cut, Hint).

% A step between whole numbers is safe if the way between them is, which is
% usually quick to show. But a dip on the way is no violation, so it is also
% safe if its two ends are in order. The two proofs take turns to choose the cut.
whole_step_risk(Claim, Box, Rules, Depth, Slopes, Hint) :-
    once(risk_between(Claim, Box, Rules, Depth, WayHint)),
    ends_risk(Claim, Box, Rules, Depth, Slopes, EndsHint),
    claim_slot(Claim, Slot),
    (   Depth mod 2 =:= 0,
        WayHint = Other-_,
        Other \== Slot
    ->  Hint = WayHint
    ;   Hint = EndsHint
    ).

ends_risk(Claim, Box, Rules, Depth, Slopes, Hint) :-
    claim_slot(Claim, Slot),
    claim_sign(Claim, Sign),
    claim_noise(Claim, Noise),
    step_sides(Slot, Box, Moving, Before, After),
    jump_bound(Moving, Before, After, Sign, Rules, bound(Upper, Slopes, Cut, _)),
    Upper > Noise,
    Opposite is -Sign,
    side_unless_held(Sign, After, Rules, Depth, Cut, Cut1),
    side_unless_held(Opposite, Before, Rules, Depth, Cut1, Hint).

risk_between(Claim, Box, Rules, Depth, Hint) :-
    claim_slot(Claim, Slot),
    (   middle_threshold(Slot, Box, Rules, T)
    ->  piece_along(continuous, Slot, T, Box, Piece0),
        arg(Slot, Piece0, span(Low, High, _)),
        Low < High,
        derived_box(Piece0, Piece),
        active_rules(Rules, Piece, Active),
        risk_between(Claim, Piece, Active, Depth, Hint)
    ;   smooth_risk(Claim, Box, Rules, Depth, _, Hint)
    ).

side_unless_held(Sign, Side, Rules, Depth, Hint0, Hint) :-
    active_rules(Rules, Side, Active),
    unless_held(Sign, Side, Active, Depth, Hint0, Hint).

worst_bound(Claim, Box, Rules, Bound) :-
    claim_slot(Claim, Slot),
    arg(Slot, Box, span(Low, High, _)),
    (   is_step(continuous, Low, High),
        step_sides(Slot, Box, Moving, Before, After),
        forall(( member(Mover, Moving), member(Side, [Before, After]) ), has_one_value(Mover, Side))
    ->  claim_sign(Claim, Sign),
        jump_bound(Moving, Before, After, Sign, Rules, Bound)
    ;   feature_along(Slot, Feature, _),
        arg(Feature, Box, span(_, _, maybe(_))),
        slot_counts(Feature, Rules)
    ->  Bound = bound(1.0e300, [], Feature-half, 1.0e300)
    ;   findall(Mover-Rate, slot_rate(Slot, Box, Mover, Rate), Rates),
        findall(One, wrong_move_bound(Claim, Rates, Box, Rules, One), Bounds),
        max_member(Bound, Bounds)
    ).

% The two ends of a step. Moving has the column's slot, and those of its features.
step_sides(Slot, Box, [Slot|Features], Before, After) :-
    arg(Slot, Box, span(Low, High, _)),
    findall(Feature, ( feature_along(Slot, Feature, _) ; calendar_slot(_, Feature, _, Slot) ), Features),
    fixed_side(Slot, Low, Box, Before),
    fixed_side(Slot, High, Box, After).

fixed_side(Slot, Value, Box, Side) :-
    with_slot(Slot, Box, span(Value, Value, no), Fixed),
    calendar_box([], Fixed, Timed),
    derived_box(Timed, Side).

has_one_value(Slot, Box) :-
    (   arg(Slot, Box, levels(Bits))
    ->  popcount(Bits) =:= 1
    ;   arg(Slot, Box, span(Only, Only, Gap)),
        Gap \= maybe(_)
    ).

%!  is_step(+Scale, +Low, +High) is semidet.
%
%   No value on Scale lies between them.

is_step(Scale, Low, High) :-
    step_across(Scale, Low, _, Next),
    Next >= High.

% Last is the highest value on the scale up to T, and Next is the lowest above it.
step_across(continuous, T, T, Next) :-
    Next is nexttoward(T, 1.0e300).
step_across(whole, T, Last, Next) :-
    Last is float(floor(T)),
    Next is max(Last + 1, nexttoward(T, 1.0e300)).

%!  piece_along(+Scale, +Slot, +Threshold, +Box, -Piece) is nondet.
%
%   The two sides of a cut along the column, and the step across it.

piece_along(_, Slot, T, Box, Piece) :-
    either_side(Slot-up_to(T), Box, Piece).
piece_along(Scale, Slot, T, Box, Piece) :-
    step_across(Scale, T, Last, Next),
    arg(Slot, Box, span(Low, High, _)),
    Low =< Last,
    Next =< High,
    with_slot(Slot, Box, span(Last, Next, no), Piece).

%!  feature_along(+Slot, ?Feature, -Formula) is nondet.

feature_along(Slot, Feature, Formula) :-
    feature_slot(_, Feature, Formula, _),
    once(formula_input(Formula, Slot)).

open_thresholds(Rules, Slot, Thresholds) :-
    findall(T,
            ( member(active(Open, _), Rules), plain_test(Open, Slot-Check), compound(Check), arg(1, Check, T) ),
            All),
    sort(All, Thresholds).

% Fails if the prediction stays at one of its limits throughout the box: the low
% one for a Sign of 1.0, the high one for -1.0, and either if Sign is unbound.
unless_held(Sign, Box, Rules, Depth, Hint0, Hint) :-
    (   prediction_limits(Low, High),
        middle_point(Box, Middle),
        point_prediction(Middle, Prediction),
        ( Prediction =:= Low -> Sign = 1.0 ; Prediction =:= High, Sign = -1.0 )
    ->  prediction_bound(Rules, Sign, Box, bound(Upper, _, Cut, _)),
        Upper > Sign*Prediction,
        ( Cut \== none, Depth mod 3 =\= 0 -> Hint = Cut ; Hint = Hint0 )
    ;   Hint = Hint0
    ).

% Least-Most is how fast a slot moves as the column rises.
slot_rate(Slot, _, Slot, 1.0-1.0).
slot_rate(Slot, Box, Feature, Least-Most) :-
    feature_along(Slot, Feature, Formula),
    arg(Feature, Box, span(Low, High, no)),
    Low < High,
    formula_derivative(Formula, Slot, Derivative),
    (   formula_range(Derivative, Box, range(Least, Most, _))
    ->  true
    ;   Least = -1.0e100, Most = 1.0e100
    ).

% The most that the slope can add over the whole training range, and each jump
% at a threshold of a feature that moves.
wrong_move_bound(Claim, Rates, Box, Rules0, Bound) :-
    claim_slot(Claim, Slot),
    claim_sign(Claim, Sign),
    claim_width(Claim, Width),
    arg(Slot, Box, span(Low, High, _)),
    \+ is_step(continuous, Low, High),
    findall(Mover-up_to(T), moving_threshold(Rates, Rules0, Mover, _, T), Tests),
    length(Tests, Count),
    most_sided_thresholds(Most),
    (   Count > Most
    ->  Side = Box
    ;   foldl(either_side, Tests, Box, Side)
    ),
    active_rules(Rules0, Side, Rules),
    Scale is Sign*Width,
    theory_slope_form(Rates, Rules, Scale, Side, Centre, Deviations, []),
    affine_bound(Centre, Deviations, Side, Bound).
wrong_move_bound(Claim, Rates, Box, Rules, Bound) :-
    claim_sign(Claim, Sign),
    moving_threshold(Rates, Rules, Mover, Least-Most, T),
    (   Most > 0, Upward = Sign
    ;   Least < 0, Upward is -Sign
    ),
    Next is nexttoward(T, 1.0e101),
    with_slot(Mover, Box, span(T, T, no), Before),
    with_slot(Mover, Box, span(Next, Next, no), After),
    jump_bound([Mover], Before, After, Upward, Rules, Bound).

moving_threshold(Rates, Rules, Mover, Rate, T) :-
    member(Mover-Rate, Rates),
    open_thresholds(Rules, Mover, Thresholds),
    member(T, Thresholds).

either_side(Slot-up_to(T), Box0, Box) :-
    ( Check = up_to(T) ; Check = above(T) ),
    narrowed_box(Slot-Check, Box0, Box).

% A bound on Sign times the jump between two boxes that differ only in the Moving slots.
jump_bound(Moving, Before, After, Sign, Rules, Bound) :-
    active_rules(Rules, Before, Old),
    active_rules(Rules, After, New),
    include(steady_rule(Moving, Before, After), Old, Steady),
    include(has_effect, Moving, Effects),
    \+ ( Old == New, Old == Steady, Effects == [] ),
    (   combination(sum)
    ->  intersection(Steady, New, Cancelled),
        subtract(Old, Cancelled, Lost),
        subtract(New, Cancelled, Won)
    ;   Lost = Old,
        Won = New
    ),
    Opposite is -Sign,
    side_form(Won, Effects, Sign, After, Rise, Rising),
    side_form(Lost, Effects, Opposite, Before, Fall, Falling),
    Centre is Rise + Fall,
    append(Rising, Falling, Deviations),
    affine_bound(Centre, Deviations, Before, Bound).

has_effect(Slot) :-
    effect_slot(Slot, _).

% A feature has other values on the other side, so only the slopes of columns may cancel.
side_form(Rules, Effects, Sign, Side, Centre, Deviations) :-
    theory_form(value_form, Rules, Sign, Side, OfRules, OnSlots, OfEffects),
    effect_forms(Effects, Sign, Side, OfRules, Centre, OfEffects, []),
    column_deviations(OnSlots, Side, Deviations).

effect_forms([], _, _, Centre, Centre) --> [].
effect_forms([Slot|Slots], Sign, Side, Centre0, Centre) -->
    effect_form(Slot, Sign, Side, Own),
    { Centre1 is Centre0 + Own },
    effect_forms(Slots, Sign, Side, Centre1, Centre).

% Its open tests and its model give the same on both sides, but for rounding.
steady_rule(Moving, Before, After, active(Open, _-Limits)) :-
    \+ ( plain_test(Open, Slot-_), memberchk(Slot, Moving) ),
    forall(( member(Slot, Moving), memberchk(limit(Slot, Least, Most), Limits) ),
           ( arg(Slot, Before, span(Low1, High1, _)),
             arg(Slot, After, span(Low2, High2, _)),
             Low is min(max(min(Low1, Low2), Least), Most),
             High is min(max(max(High1, High2), Least), Most),
             High - Low =< 1.0e-14*abs(Low) + 1.0e-300
           )).
