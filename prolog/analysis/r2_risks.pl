:- module(r2_risks,
          [ risk/6,                     % +Along, +Box, +Rules, +Depth, -Gains, -Hint
            is_step/2,                  % +Low, +High
            feature_along/3             % +Slot, ?Feature, -Formula
          ]).
:- use_module(library(apply), [foldl/4, include/3]).
:- use_module(library(lists), [intersection/3, max_member/2, member/2, nth0/3, subtract/3]).
:- use_module(r2_boxes, [derived_box/2, middle_point/2, narrowed_box/3]).
:- use_module(r2_ceiling, [form_ceiling/4, form_top/3, live_rules/3, theory_form//5, value_ceiling/4, value_form//4]).
:- use_module('../theory/r2_facts', [combination/1, prediction_limits/2]).
:- use_module('../theory/r2_formulas', [formula_derivative/3, formula_input/2, formula_range/3]).
:- use_module('../theory/r2_layout', [feature_slot/4, plain_test/2]).
:- use_module('../theory/r2_points', [with_slot/4]).
:- use_module('../theory/r2_predict', [point_prediction/2]).
:- use_module(r2_taylor, [polynomial_form//5]).

:- set_prolog_flag(optimise, true).

/** <module> Whether a box may hold a violation of monotonicity

The prediction can move the wrong way by a slope, or by a jump where a test
changes or a feature becomes undefined. Ceilings must rule out both.

The claim is along(Slot, Sign, Width, Noise): Sign times the prediction does
not rise by more than Noise as Slot rises across its training range, Width.
*/

%!  risk(+Along, +Box, +Rules, +Depth, -Gains, -Hint) is semidet.
%
%   Fails if Box holds no violation. Otherwise Gains point to where one is
%   likeliest, and Hint is the cut to make.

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
    ;   worst_ceiling(Along, Box, Rules, ceiling(Top, Gains, Cut)),
        Top > Noise,
        unless_held(Box, Rules, Depth, Cut, Hint)
    ).

worst_ceiling(Along, Box, Rules, Ceiling) :-
    Along = along(Slot, Sign, _, _),
    (   step_sides(Slot, Box, Before, After)
    ->  jump_ceiling(Before, After, Sign, Rules, Ceiling)
    ;   feature_along(Slot, Feature, _),
        arg(Feature, Box, span(_, _, maybe(_))),
        once(( member(Rule, Rules), rule_uses(Rule, Feature) ))
    ->  Ceiling = ceiling(1.0e300, [], Feature-half)
    ;   findall(Mover-Pace, slot_pace(Slot, Box, Mover, Pace), Paces),
        findall(One, wrong_ceiling(Along, Paces, Box, Rules, One), Ceilings),
        max_member(Ceiling, Ceilings)
    ).

% A step can be judged whole if each feature that moves has one value on either side.
step_sides(Slot, Box, Before, After) :-
    arg(Slot, Box, span(Low, High, _)),
    is_step(Low, High),
    fixed_side(Slot, Low, Box, Before),
    fixed_side(Slot, High, Box, After).

fixed_side(Slot, Value, Box, Side) :-
    with_slot(Slot, Box, span(Value, Value, no), Fixed),
    derived_box(Fixed, Side),
    forall(feature_along(Slot, Feature, _),
           ( arg(Feature, Side, span(Only, Only, Gap)), Gap \= maybe(_) )).

%!  is_step(+Low, +High) is semidet.
%
%   No float lies between them.

is_step(Low, High) :-
    nexttoward(Low, High) >= High.

%!  feature_along(+Slot, ?Feature, -Formula) is nondet.

feature_along(Slot, Feature, Formula) :-
    feature_slot(_, Feature, Formula, _),
    once(formula_input(Formula, Slot)).

open_thresholds(Rules, Slot, Thresholds) :-
    findall(T, ( member(live(Open, _), Rules), plain_test(Open, Slot-Check), compound(Check), arg(1, Check, T) ), All),
    sort(All, Thresholds).

rule_uses(live(Open, _-Limits), Slot) :-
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
    Next is nexttoward(T, 1.0e101),
    with_slot(Mover, Box, span(T, T, no), Before),
    with_slot(Mover, Box, span(Next, Next, no), After),
    jump_ceiling(Before, After, Upward, Rules, Ceiling).

moving_threshold(Paces, Rules, Mover, Pace, T) :-
    member(Mover-Pace, Paces),
    open_thresholds(Rules, Mover, Thresholds),
    member(T, Thresholds).

either_side(Slot-up_to(T), Box0, Box) :-
    ( Check = up_to(T) ; Check = above(T) ),
    narrowed_box(Slot-Check, Box0, Box).

% Sign times the jump between two boxes that differ only in slots of one value.
jump_ceiling(Before, After, Sign, Rules, Ceiling) :-
    live_rules(Rules, Before, Old),
    live_rules(Rules, After, New),
    include(steady_rule(Before, After), Old, Steady),
    \+ ( Old == New, Old == Steady ),
    (   combination(sum)
    ->  intersection(Steady, New, Cancelled),
        subtract(Old, Cancelled, Lost),
        subtract(New, Cancelled, Won)
    ;   Lost = Old, Won = New
    ),
    Opposite is -Sign,
    theory_form(value_form, Won, Sign, After, Rise, Pulls, Rest),
    theory_form(value_form, Lost, Opposite, Before, Fall, Rest, []),
    Centre is Rise + Fall,
    form_ceiling(Centre, Pulls, Before, Ceiling).

% Its model gives the same on both sides, but for rounding.
steady_rule(Before, After, live(_, _-Limits)) :-
    forall(member(limit(Slot, _, _), Limits),
           ( arg(Slot, Before, span(Old, _, _)),
             arg(Slot, After, span(New, _, _)),
             abs(New - Old) =< 1.0e-14*abs(Old) + 1.0e-300
           )).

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
