:- module(r2_slopes,
          [ theory_slope_form//5        % +Rates, +Rules, +Scale, +Box, -Centre
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [max_list/2, member/2, min_list/2, nextto/3]).
:- use_module(r2_affine, [interval_bound/3]).
:- use_module(r2_effect_bounds, [curve_points/3, middle_bend/2]).
:- use_module(r2_taylor, [polynomial_form//5]).
:- use_module(r2_upper_bound, [theory_form//5]).
:- use_module('../theory/r2_effects', [curve_slope/3, effect_slot/2]).

:- set_prolog_flag(optimise, true).

/** <module> An affine form above the theory's slope along a column, throughout a box
*/

%!  theory_slope_form(+Rates, +Rules, +Scale, +Box, -Centre)// is det.
%
%   A form above Scale times the slope. Rates has a Slot-(Least-Most) pair for
%   the column and each feature that moves with it, which tells how fast.

theory_slope_form(Rates, Rules, Scale, Box, Centre) -->
    theory_form(slope_form(Rates), Rules, Scale, Box, OfRules),
    curve_slopes(Rates, Scale, Box, OfRules, Centre).

% A curve counts at its steepest line in the box.
curve_slopes([], _, _, Centre, Centre) --> [].
curve_slopes([Slot-(Least-Most)|Rates], Scale, Box, Centre0, Centre) -->
    (   { effect_slot(Slot, curve),
          arg(Slot, Box, Span),
          curve_points(Slot, Span, Points),
          findall(Rise,
                  ( nextto(Start-_, _, Points),
                    curve_slope(Slot, Start, Slope),
                    member(Rate, [Least, Most]),
                    Rise is Scale*Rate*Slope
                  ),
                  Rises),
          max_list(Rises, Steepest)
        }
    ->  { min_list(Rises, Gentlest),
          Overestimate is Steepest - Gentlest,
          ( middle_bend(Points, Bend) -> Cut = up_to(Bend) ; Cut = half ),
          Centre1 is Centre0 + Steepest
        },
        [Slot-deviation(0.0, 0.0, Overestimate, Cut)]
    ;   { Centre1 = Centre0 }
    ),
    curve_slopes(Rates, Scale, Box, Centre1, Centre).

% A rule's slope, by the chain rule over the slots that move.
slope_form(Rates, Rule, Scale, Box, Centre) -->
    slope_parts(Rates, Rule, Scale, Box, 0.0, Centre).

slope_parts([], _, _, _, Centre, Centre) --> [].
slope_parts([Slot-Rate|Rates], Id-Limits, Scale, Box, Centre0, Centre) -->
    (   { memberchk(limit(Slot, Least, Most), Limits),
          arg(Slot, Box, span(Low, High, _)),
          High > Least, Low < Most
        }
    ->  { held_rate(Low-High, Least-Most, Rate, Slowest-Fastest, Cut),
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
    slope_parts(Rates, Id-Limits, Scale, Box, Centre1, Centre).

% Beyond its limits, a rule's input stands still.
held_rate(Low-High, Least-Most, Slowest0-Fastest0, Slowest-Fastest, Cut) :-
    (   ( Low < Least -> Bend = Least ; High > Most, Bend = Most )
    ->  Slowest is min(Slowest0, 0.0),
        Fastest is max(Fastest0, 0.0),
        Cut = up_to(Bend)
    ;   Slowest = Slowest0, Fastest = Fastest0, Cut = half
    ).

higher_slope(Key, Limits, First, Second, Box, Slot-Cut, Upper) -->
    { findall(End-Deviations,
              ( member(Scale, [First, Second]),
                polynomial_form(Key, Limits, Scale, Box, Centre, Deviations, []),
                interval_bound(Deviations, Centre, End)
              ),
              Ends),
      msort(Ends, [Lower-_, Upper-Sloping]),
      Overestimate is Upper - Lower
    },
    [Slot-deviation(0.0, 0.0, Overestimate, Cut)],
    foldl(flattened_deviation, Sloping).

flattened_deviation(Slot-deviation(Slope, _, Overestimate0, Cut)) -->
    { Overestimate is Overestimate0 + abs(Slope) },
    [Slot-deviation(0.0, 0.0, Overestimate, Cut)].
