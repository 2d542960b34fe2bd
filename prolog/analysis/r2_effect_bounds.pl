:- module(r2_effect_bounds,
          [ effects_bound/5,            % +Centre, +Deviations, +Sign, +Box, -Bound
            effect_form//4,             % +Slot, +Scale, +Box, -Centre
            curve_points/3,             % +Slot, +Span, -Points
            middle_bend/2               % +Points, -Bend
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [max_list/2, max_member/2, min_list/2, nth0/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(r2_affine, [affine_bound/4, rounding_allowance/1, with_cut/3]).
:- use_module(r2_rankings, [best_levels/4]).
:- use_module(r2_shapes, [shape_loss/4]).
:- use_module('../theory/r2_effects', [curve_bends/2, effect_slot/2, effect_value/3]).
:- use_module('../theory/r2_layout', [feature_slot/4]).
:- use_module('../theory/r2_points', [whole_slot/1]).

:- set_prolog_flag(optimise, true).

/** <module> Bound each effect exactly, over its own slot

An affine form is a sum over slots, and so are the effects. So the highest value
of both together is found slot by slot, with no branching: at a bend or an end of
a curve once the form's slope is added to it, and at the best level of a table.
*/

%!  effects_bound(+Centre, +Deviations, +Sign, +Box, -Bound) is det.
%
%   Bound is above an affine form plus Sign times all the effects.

effects_bound(Centre0, Deviations, Sign, Box, Bound) :-
    findall(Slot, effect_slot(Slot, _), Slots),
    affine_effects(Slots, Sign, Box, Centre0, Centre, Uneven, Together, Deviations),
    affine_bound(Centre, Together, Box, bound(Upper, Slopes, Cut, Overestimate)),
    shaped_bound(Uneven, Slopes, Sign, Box, Shapes, bound(Upper, Shapes, Cut, Overestimate), Bound).

% An effect joins the form if it is straight throughout the box. So does that of
% an arithmetic feature, since the form's slopes have to be those of columns.
affine_effects([], _, _, Centre, Centre, []) --> [].
affine_effects([Slot|Slots], Sign, Box, Centre0, Centre, Uneven) -->
    { arg(Slot, Box, Domain),
      effect_outline(Domain, Slot, Outline)
    },
    (   { Outline = [_, _, _|_], \+ feature_slot(_, Slot, _, _) ; Outline = levels(_) }
    ->  { Uneven = [Slot-Outline|Others],
          Centre1 = Centre0
        }
    ;   outline_form(Outline, Slot, Sign, Own),
        { Uneven = Others,
          Centre1 is Centre0 + Own
        }
    ),
    affine_effects(Slots, Sign, Box, Centre1, Centre, Others).

% An outline is a list of X-Y points, or levels(Bits) for two or more levels.
effect_outline(levels(Bits), Slot, Outline) :-
    (   popcount(Bits) =:= 1
    ->  Position is lsb(Bits),
        effect_value(Slot, Position, Value),
        Outline = [Position-Value]
    ;   Outline = levels(Bits)
    ).
effect_outline(span(Low, High, Gap), Slot, Points) :-
    curve_points(Slot, span(Low, High, Gap), Points).

%!  curve_points(+Slot, +Span, -Points:list(pair)) is det.
%
%   The X-Y points of the slot's curve at the ends of Span, and at its bends between them.

curve_points(Slot, span(Low, High, _), [Low-First|Points]) :-
    effect_value(Slot, Low, First),
    (   Low < High
    ->  effect_value(Slot, High, Last),
        curve_bends(Slot, Bends),
        bends_between(Bends, Low, High, Points, [High-Last])
    ;   Points = []
    ).

bends_between([], _, _) --> [].
bends_between([X-Y|Bends], Low, High) -->
    (   { X =< Low }
    ->  bends_between(Bends, Low, High)
    ;   { X < High }
    ->  [X-Y],
        bends_between(Bends, Low, High)
    ;   []
    ).

%!  middle_bend(+Points, -Bend) is semidet.

middle_bend(Points, Bend) :-
    length(Points, Count),
    Count > 2,
    Position is Count // 2,
    nth0(Position, Points, Bend-_).

%!  effect_form(+Slot, +Scale, +Box, -Centre)// is det.
%
%   An affine form above Scale times a curve, or a table at one level. A curve
%   that bends in Box counts at its highest, and asks for a cut at a bend.

effect_form(Slot, Scale, Box, Centre) -->
    { arg(Slot, Box, Domain),
      effect_outline(Domain, Slot, Outline)
    },
    outline_form(Outline, Slot, Scale, Centre).

outline_form([_-Y], _, Scale, Centre) -->
    !,
    { raised_value(Scale*Y, Centre) }.
outline_form([_-First, _-Last], Slot, Scale, Centre) -->
    !,
    { raised_value(Scale*(First + Last)/2, Centre),
      Slope is Scale*(Last - First)/2
    },
    [Slot-deviation(Slope, 0.0, 0.0, half)].
outline_form(Points, Slot, Scale, Centre) -->
    { pairs_values(Points, Values),
      min_list(Values, Least),
      max_list(Values, Most),
      raised_value(max(Scale*Least, Scale*Most), Centre),
      Overestimate is abs(Scale)*(Most - Least),
      middle_bend(Points, Bend)
    },
    [Slot-deviation(0.0, 0.0, Overestimate, up_to(Bend))].

% Effects may cancel in a form's centre, so each brings its own allowance for rounding.
raised_value(Expression, Raised) :-
    Value is Expression,
    rounding_allowance(Allowance),
    Raised is Value + Allowance*abs(Value).

% Both lists are in the order of their slots. A shape takes the place of the slot's slope.
shaped_bound([], Slopes, _, _, Slopes, Bound, Bound).
shaped_bound([Slot-Outline|Uneven], Slopes0, Sign, Box, Shapes, Bound0, Bound) :-
    (   Slopes0 = [Earlier-Slope|Slopes],
        Earlier < Slot
    ->  Shapes = [Earlier-Slope|Rest],
        shaped_bound([Slot-Outline|Uneven], Slopes, Sign, Box, Rest, Bound0, Bound)
    ;   ( Slopes0 = [Slot-Slope|Slopes] -> true ; Slope = 0.0, Slopes = Slopes0 ),
        outline_shape(Outline, Slot, Sign, Slope, Box, Top, Shape, Proposal),
        Shapes = [Slot-Shape|Rest],
        Bound0 = bound(Upper0, All, Cut, Overestimate),
        raised_value(Top, Raised),
        Upper is Upper0 - abs(Slope) + Raised,
        with_cut(Proposal, bound(Upper, All, Cut, Overestimate), Bound1),
        shaped_bound(Uneven, Slopes, Sign, Box, Rest, Bound1, Bound)
    ).

% Top is the most of Sign times the effect, plus Slope times the position in the box.
outline_shape(levels(Bits), Slot, Sign, _, _, Top, levels(Sign, Best, Top), 0.0-none) :-
    best_levels(Slot, Sign, Bits, Best),
    Position is lsb(Best),
    effect_value(Slot, Position, Value),
    Top is Sign*Value.
outline_shape([Point|Points], Slot, Sign, Slope, Box, Top, bent(Peak, Losses), Proposal) :-
    arg(Slot, Box, span(Low, High, _)),
    Rate is 2*Slope/(High - Low),
    Start is -Slope,
    maplist(tilted_point(Sign, Low, Start, Rate), [Point|Points], Heights),
    max_member(Top-Summit, Heights),
    maplist(point_loss(Top), Heights, Losses),
    (   whole_slot(Slot),
        float_fractional_part(Summit) =\= 0,
        Low < Summit, Summit < High
    ->  Peak is min(max(float(round(Summit)), Low), High),
        shape_loss(Box, Slot-bent(Peak, Losses), Peak, Loss),
        Proposal = Loss-(Slot-up_to(Summit))
    ;   Peak = Summit,
        Proposal = 0.0-none
    ).

tilted_point(Sign, Low, Start, Rate, X-Y, Height-X) :-
    Height is Sign*Y + Start + Rate*(X - Low).

point_loss(Top, Height-X, X-Loss) :-
    Loss is Top - Height.
