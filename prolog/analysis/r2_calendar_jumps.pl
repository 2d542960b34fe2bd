:- module(r2_calendar_jumps,
          [ moving_parts/4,             % +Date, +Box, +Rules, -Parts
            daily_jump_form//5          % +Parts, +Rules, +Scale, +Box, -Centre
          ]).
:- use_module(library(apply), [foldl/4, include/3]).
:- use_module(library(lists), [max_list/2, member/2]).
:- use_module(r2_affine, [column_deviations/3]).
:- use_module(r2_upper_bound, [rule_uses/2, slot_counts/2, theory_form//5, value_form//4]).
:- use_module('../theory/r2_effects', [effect_value/3]).
:- use_module('../theory/r2_layout', [calendar_slot/4]).

:- set_prolog_flag(optimise, true).

/** <module> The most that a date's calendar parts can add from one day to the next

With this, a trend that outweighs the week and the season is shown to be
monotone over years at once, and not day by day.
*/

%!  moving_parts(+Date, +Box, +Rules, -Parts) is det.
%
%   The slots of the date's parts that count, and that take several values in Box.

moving_parts(Date, Box, Rules, Parts) :-
    findall(Slot,
            ( calendar_slot(_, Slot, _, Date),
              arg(Slot, Box, Domain),
              ( Domain = levels(Bits) -> popcount(Bits) > 1 ; Domain = span(Low, High, _), Low < High ),
              slot_counts(Slot, Rules)
            ),
            Parts).

%!  daily_jump_form(+Parts, +Rules, +Scale, +Box, -Centre)// is det.
%
%   A form above Scale times the change in a sum, as Parts go on by a day and
%   every column stands still. An effect counts at its worst jump. A rule that
%   uses a part may go from its lowest value to its highest.

daily_jump_form(Parts, Rules, Scale, Box, Centre) -->
    { foldl(add_worst_jump(Scale, Box), Parts, 0.0, OfEffects),
      include(uses_any(Parts), Rules, Moved),
      Opposite is -Scale
    },
    any_day_form(Moved, Scale, Box, Rise),
    any_day_form(Moved, Opposite, Box, Fall),
    { Centre is OfEffects + Rise + Fall }.

uses_any(Parts, Rule) :-
    member(Slot, Parts),
    rule_uses(Rule, Slot),
    !.

% The parts differ between the two days, so only the slopes of columns may cancel.
any_day_form(Rules, Scale, Box, Centre) -->
    { theory_form(value_form, Rules, Scale, Box, Centre, OnSlots, []),
      column_deviations(OnSlots, Box, Deviations)
    },
    foldl(level_if_part, Deviations).

level_if_part(Slot-deviation(Slope, Remainder0, Overestimate, Cut)) -->
    (   { calendar_slot(_, Slot, _, _) }
    ->  { Remainder is Remainder0 + abs(Slope) },
        [Slot-deviation(0.0, Remainder, Overestimate, Cut)]
    ;   [Slot-deviation(Slope, Remainder0, Overestimate, Cut)]
    ).

add_worst_jump(Scale, Box, Slot, Sum0, Sum) :-
    once(calendar_slot(_, Slot, Part, _)),
    arg(Slot, Box, Domain),
    findall(Jump,
            ( daily_step(Part, Domain, Today, Tomorrow),
              effect_value(Slot, Today, Before),
              effect_value(Slot, Tomorrow, After),
              Jump is Scale*(After - Before)
            ),
            Jumps),
    (   max_list(Jumps, Worst)
    ->  Sum is Sum0 + Worst
    ;   Sum = Sum0
    ).

% Every pair of values that the part can take on two days in a row. The hour stays as it is.
daily_step(weekday, levels(Bits), Today, Tomorrow) :-
    between(0, 6, Today),
    Tomorrow is (Today + 1) mod 7,
    getbit(Bits, Today) + getbit(Bits, Tomorrow) =:= 2.
daily_step(day_of_year, span(Low, High, _), Today, Tomorrow) :-
    First is integer(Low),
    Last is integer(High),
    between(First, Last, Today),
    (   Tomorrow is Today mod 366 + 1
    ;   Today =:= 59,                   % from 28 February to 1 March
        Tomorrow = 61
    ),
    between(First, Last, Tomorrow).
