:- module(r2_affine,
          [ affine_bound/4,             % +Centre, +Deviations, +Box, -Bound
            interval_bound/3,           % +Deviations, +Centre, -Upper
            column_deviations/3,        % +Deviations0, +Box, -Deviations
            rounding_allowance/1,       % -Share
            with_cut/3,                 % +Proposal, +Bound0, -Bound
            contracted_box/4            % +Bound, +Level, +Box0, -Box
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, member/2, sum_list/2]).
:- use_module(r2_boxes, [middle_point/2, narrowed_box/3]).
:- use_module(r2_shapes, [shape_checks/4]).
:- use_module('../theory/r2_formulas', [formula_value/3, formula_range/3, formula_input/2, formula_derivative/3]).
:- use_module('../theory/r2_layout', [feature_slot/4]).

:- set_prolog_flag(optimise, true).

/** <module> Affine forms that lie above a function, throughout a box

Let e(Slot) be a slot's position in the box: -1 at its low end, and 1 at its
high end. An affine form is a Centre and a list of deviations, each of them

    Slot-deviation(Slope, Remainder, Overestimate, Cut)

and it promises that, at every point of the box,

    f  =<  Centre + sum of (Slope * e(Slot) + Remainder).

Forms add by joining their lists, and then opposite slopes cancel, which plain
intervals cannot do. The last two fields only guide the branching, and no proof
rests on them: Overestimate guesses how much of the gap between the form and f
is due to this slot, and Cut is the check that would lessen it, or `half`.

A form is summed up as bound(Upper, Shapes, Cut, Overestimate). Upper is its
highest value, and Shapes has a Slot-Slope pair for each slot that tilts it; effects
add the other shapes of r2_shapes. Cut is the Slot-Check or Slot-half with the
largest overestimate, or `none`.
*/

%!  rounding_allowance(-Share) is det.
%
%   Floats round to nearest and not outward, so a bound is raised by this share
%   of its size. It covers the rounding of about fifty operations.

rounding_allowance(1.0e-14).

% Features and products stay below this, so a larger factor could overflow.
largest_factor(1.0e100).

%!  affine_bound(+Centre, +Deviations, +Box, -Bound) is det.
%
%   The highest corner of a form, once the slopes of each column are added up:
%
%       Upper = Centre + sum over slots of (|Slope| + Remainder)

affine_bound(Centre, Deviations0, Box, bound(Upper, Slopes, Cut, Overestimate)) :-
    column_deviations(Deviations0, Box, Deviations),
    highest_corner(Deviations, 0.0, Rise, Slopes, 0.0-none, Overestimate-Cut),
    rounding_allowance(Allowance),
    Upper is Centre + Rise + Allowance*(abs(Centre) + abs(Rise)).

% The last two arguments carry the largest Overestimate-Cut so far.
highest_corner([], Rise, Rise, [], Largest, Largest).
highest_corner([Slot-deviation(Slope, Remainder, Overestimate, Check)|Deviations],
               Rise0, Rise, Slopes, Largest0, Largest) :-
    Rise1 is Rise0 + abs(Slope) + Remainder,
    (   Slope =:= 0.0
    ->  Slopes = OtherSlopes
    ;   Slopes = [Slot-Slope|OtherSlopes]
    ),
    Largest0 = ToBeat-_,
    (   Overestimate > ToBeat
    ->  Largest1 = Overestimate-(Slot-Check)
    ;   Largest1 = Largest0
    ),
    highest_corner(Deviations, Rise1, Rise, OtherSlopes, Largest1, Largest).

%!  with_cut(+Proposal:pair, +Bound0, -Bound) is det.
%
%   Bound has the cut of the Overestimate-Cut pair Proposal, if that overestimate is the larger.

with_cut(Overestimate-Cut, Bound0, Bound) :-
    Bound0 = bound(Upper, Shapes, _, ToBeat),
    (   Overestimate > ToBeat
    ->  Bound = bound(Upper, Shapes, Cut, Overestimate)
    ;   Bound = Bound0
    ).

%!  interval_bound(+Deviations, +Centre, -Upper) is det.
%
%   A quicker bound, in which no slopes cancel:
%
%       Upper = Centre + sum over deviations of |Slope|
%
%   It is for the forms of r2_taylor. Their remainders only make up for a bend
%   at a limit, and the held input itself never leaves -1 to 1.

interval_bound(Deviations, Centre, Upper) :-
    total_slope(Deviations, 0.0, Rise),
    rounding_allowance(Allowance),
    Upper is Centre + Rise*(1 + Allowance).

total_slope([], Total, Total).
total_slope([_-deviation(Slope, _, _, _)|Deviations], Total0, Total) :-
    Total1 is Total0 + abs(Slope),
    total_slope(Deviations, Total1, Total).

%!  column_deviations(+Deviations0, +Box, -Deviations) is det.
%
%   Deviations has at most one member for each slot, and no arithmetic feature slopes.

column_deviations(Deviations0, Box, Deviations) :-
    merged_deviations(Deviations0, Merged),
    (   feature_slot(_, _, _, _)
    ->  foldl(onto_columns(Box), Merged, OnColumns, []),
        merged_deviations(OnColumns, Deviations)
    ;   Deviations = Merged
    ).

merged_deviations(Deviations, Merged) :-
    keysort(Deviations, Sorted),
    merged_slots(Sorted, Merged).

merged_slots([], []).
merged_slots([Slot-deviation(Slope, Remainder, Overestimate, Cut)|Deviations], [Slot-Sum|Merged]) :-
    merged_slot(Deviations, Slot, Slope, Remainder, Overestimate, Overestimate, Cut, Sum, Rest),
    merged_slots(Rest, Merged).

% The sum takes the cut of the part with the Largest overestimate. This is the
% innermost loop of every search, so the running sums are arguments and no term.
merged_slot([Slot-deviation(Slope, Remainder, Overestimate, Cut)|Deviations], Slot,
            Slope0, Remainder0, Overestimate0, Largest, Cut0, Sum, Rest) :-
    !,
    Slope1 is Slope0 + Slope,
    Remainder1 is Remainder0 + Remainder,
    Overestimate1 is Overestimate0 + Overestimate,
    (   Overestimate > Largest
    ->  merged_slot(Deviations, Slot, Slope1, Remainder1, Overestimate1, Overestimate, Cut, Sum, Rest)
    ;   merged_slot(Deviations, Slot, Slope1, Remainder1, Overestimate1, Largest, Cut0, Sum, Rest)
    ).
merged_slot(Rest, _, Slope, Remainder, Overestimate, _, Cut, deviation(Slope, Remainder, Overestimate, Cut), Rest).

% A feature's slope passes to its columns where that is tighter. Otherwise the
% feature counts at its highest value: Slope * e(Slot) =< |Slope|.
onto_columns(Box, Slot-Deviation) -->
    { Deviation = deviation(Slope, Remainder0, Overestimate0, Cut) },
    (   { Slope =:= 0.0 ; \+ feature_slot(_, Slot, _, _) }
    ->  [Slot-Deviation]
    ;   { mean_value_form(Slot, Slope, Box, Offset, OnColumns) }
    ->  { Remainder is Remainder0 + Offset },
        [Slot-deviation(0.0, Remainder, Overestimate0, Cut)],
        each_deviation(OnColumns)
    ;   { Remainder is Remainder0 + abs(Slope),
          Overestimate is Overestimate0 + abs(Slope)
        },
        [Slot-deviation(0.0, Remainder, Overestimate, Cut)]
    ).

each_deviation(Deviations, Whole, Rest) :-
    append(Deviations, Rest, Whole).

%!  mean_value_form(+Feature, +Slope, +Box, -Offset, -Deviations) is semidet.
%
%   A feature g that spans Low to High adds Rate * (g - (Low + High)/2) to a
%   form, where Rate = 2*Slope / (High - Low). By the mean value theorem about
%   the middle m of the box, with G(x) the range of dg/dx and r(x) the radius:
%
%       Rate*g  =<  Rate*g(m) + sum over columns x of
%                       Rate * middle(G(x)) * r(x) * e(x)  +  |Rate| * radius(G(x)) * r(x)
%
%   Fails where g may be undefined, or where the remainders exceed |Slope|.

mean_value_form(Feature, Slope, Box, Offset, Deviations) :-
    once(feature_slot(_, Feature, Formula, _)),
    arg(Feature, Box, span(Low, High, no)),
    largest_factor(Largest),
    Rate is 2*Slope/max(High - Low, 1/Largest),
    abs(Rate) < Largest,
    formula_range(Formula, Box, range(_, _, always)),
    middle_point(Box, Middle),
    formula_value(Formula, Middle, Value),
    setof(Column, formula_input(Formula, Column), Columns),
    maplist(mean_value_deviation(Formula, Box, Rate), Columns, Deviations),
    findall(Remainder, member(_-deviation(_, Remainder, _, _), Deviations), Remainders),
    sum_list(Remainders, Loss),
    Loss < abs(Slope),
    Offset is Rate*(Value - (Low + High)/2).

mean_value_deviation(Formula, Box, Rate, Column, Column-deviation(Slope, Remainder, Remainder, half)) :-
    arg(Column, Box, span(Low, High, _)),
    formula_derivative(Formula, Column, Derivative),
    formula_range(Derivative, Box, range(Least, Most, always)),
    Radius is (High - Low)/2,
    Slope is Rate*(Least + Most)/2*Radius,
    Remainder is abs(Rate)*(Most - Least)/2*Radius.

%!  contracted_box(+Bound, +Level, +Box0, -Box) is semidet.
%
%   Box holds every point of Box0 where the bound reaches Level. No one shape
%   can lose more there than Upper - Level.

contracted_box(bound(Upper, Shapes, _, _), Level, Box0, Box) :-
    Slack is Upper - Level,
    Slack >= 0,
    foldl(contracted_slot(Slack), Shapes, Box0, Box).

contracted_slot(Slack, Slot-Shape, Box0, Box) :-
    arg(Slot, Box0, Domain),
    shape_checks(Shape, Domain, Slack, Checks),
    foldl(checked_slot(Slot), Checks, Box0, Box).

checked_slot(Slot, Check, Box0, Box) :-
    narrowed_box(Slot-Check, Box0, Box).
