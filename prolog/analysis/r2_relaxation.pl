:- module(r2_relaxation,
          [ relaxed_box/6,              % +Box, +Bound, +Origin, +Grid, +Level, -Relaxation
            relaxation_box/2,           % +Relaxation, -Box
            relaxation_bound/2,         % +Relaxation, -Bound
            relaxation_nearest/2,       % +Relaxation, -Nearest
            relaxation_need/2,          % +Relaxation, -Need
            least_cost/3,               % +Relaxation, +EntryCost, -Cost
            can_move/1,                 % +Relaxation
            relaxed_point/3,            % +Relaxation, +Aim, -Point
            rounded_solution/3,         % +Relaxation, +Aim, -Point
            timed_solution/4,           % +Relaxation, +Point0, -Point, -Proposal
            fraction_cut/4,             % +Relaxation, +Aim, -Step, -Cut
            envelope_cut/3              % +Relaxation, +Aim, -Proposal
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [append/3, last/2, member/2, reverse/2]).
:- use_module(library(record), [(record)/1]).
:- use_module(r2_boxes, [nearest_point/3]).
:- use_module(r2_knapsack, [knapsack_moves/6, cheapest_moves/5]).
:- use_module(r2_moments, [dates_with_parts/1]).
:- use_module(r2_shapes, [nearest_bend/3, shape_loss/4]).
:- use_module(r2_timing, [best_moments/4]).
:- use_module('../theory/r2_facts', [target_unit/1]).
:- use_module('../theory/r2_points', [moved_point/3, slot_spread/2]).

:- set_prolog_flag(optimise, true).

/** <module> A counterfactual within one box, made easy

The box's bound takes the place of the theory, and whole numbers count as
continuous. That leaves a knapsack problem (r2_knapsack): from the box's `nearest`
point to the origin, `moves` must raise the bound by `need`. An Aim is such a rise.
A Proposal is a cut, with how much the relaxation overestimates without it.
*/

:- record(relaxation(box, bound, grid, nearest, moves, need)).

%!  relaxed_box(+Box, +Bound, +Origin, +Grid, +Level, -Relaxation) is det.

relaxed_box(Box, Bound, Origin, Grid, Level, relaxation(Box, Bound, Grid, Nearest, Moves, Need)) :-
    nearest_point(Box, Origin, Nearest),
    knapsack_moves(Bound, Box, Origin, Nearest, Start, Moves),
    Need is Level - Start.

%!  least_cost(+Relaxation, +EntryCost, -Cost) is semidet.
%
%   No answer in the box costs less, if its nearest point costs EntryCost.

least_cost(Relaxation, EntryCost, Cost) :-
    relaxation_moves(Relaxation, Moves),
    relaxation_need(Relaxation, Need),
    cheapest_moves(Moves, Need, EntryCost, Cost, _).

%!  can_move(+Relaxation) is semidet.

can_move(Relaxation) :-
    \+ relaxation_moves(Relaxation, moves([], [])).

moves_made(Relaxation, Aim, Made) :-
    relaxation_moves(Relaxation, Moves),
    (   cheapest_moves(Moves, Aim, 0.0, _, Found)
    ->  Made = Found
    ;   Made = []
    ).

% Each slot keeps the last of its changes.
relaxed_changes(Relaxation, Aim, Changes) :-
    moves_made(Relaxation, Aim, Made),
    reverse(Made, Latest),
    sort(1, @<, Latest, Changes).

%!  relaxed_point(+Relaxation, +Aim, -Point) is det.
%!  rounded_solution(+Relaxation, +Aim, -Point) is det.
%
%   The solution as it is, and with its whole numbers made whole.

relaxed_point(Relaxation, Aim, Point) :-
    relaxation_nearest(Relaxation, Nearest),
    relaxed_changes(Relaxation, Aim, Changes),
    moved_point(Nearest, Changes, Point).

rounded_solution(Relaxation, Aim, Point) :-
    relaxation_nearest(Relaxation, Nearest),
    relaxed_changes(Relaxation, Aim, Relaxed),
    maplist(rounded_change(Relaxation), Relaxed, Changes),
    moved_point(Nearest, Changes, Point).

% A move goes on to the next whole number, so that it gains no less.
rounded_change(Relaxation, Slot-Entry, Slot-Rounded) :-
    relaxation_grid(Relaxation, Grid),
    relaxation_nearest(Relaxation, Nearest),
    arg(Slot, Nearest, From),
    (   ( Entry =:= From ; \+ memberchk(Slot-_, Grid) )
    ->  Rounded = Entry
    ;   Entry > From
    ->  Rounded is float(ceiling(Entry))
    ;   Rounded is float(floor(Entry))
    ).

%!  timed_solution(+Relaxation, +Point0, -Point, -Proposal) is det.
%
%   The relaxation takes the calendar parts at their peaks, so Point has its dates
%   moved near those. A move of one standard deviation is weighed as a loss of
%   one in the target.

timed_solution(Relaxation, Point0, Point, Proposal) :-
    dates_with_parts(Dates),
    (   Dates == []
    ->  Point = Point0,
        Proposal = 0.0-none
    ;   relaxation_box(Relaxation, Box),
        relaxation_bound(Relaxation, bound(_, Shapes, _, _)),
        maplist(staying_shape(Point0), Dates, Staying),
        append(Staying, Shapes, Wishes),
        best_moments(Box, Wishes, Moments, Proposal),
        moved_point(Point0, Moments, Point)
    ).

staying_shape(Point, Date, Date-near(Moment, Rate)) :-
    arg(Date, Point, Entry),
    Moment is Entry,
    target_unit(Unit),
    once(slot_spread(Date, Spread)),
    Rate is Unit/Spread.

%!  fraction_cut(+Relaxation, +Aim, -Step, -Cut) is nondet.
%
%   Cut is at a fraction in the solution, where a whole step changes the bound by about Step.

fraction_cut(Relaxation, Aim, Step, Slot-up_to(Entry)) :-
    \+ relaxation_grid(Relaxation, []),
    relaxed_changes(Relaxation, Aim, Changes),
    member(Slot-Entry, Changes),
    rounded_change(Relaxation, Slot-Entry, Slot-Rounded),
    Rounded =\= Entry,
    relaxation_box(Relaxation, Box),
    arg(Slot, Box, span(_, High, _)),
    Entry < High,
    Below is float(floor(Entry)),
    Above is Below + 1,
    slot_loss(Relaxation, Slot, Below, LossBelow),
    slot_loss(Relaxation, Slot, Above, LossAbove),
    Step is abs(LossAbove - LossBelow).

slot_loss(Relaxation, Slot, Entry, Loss) :-
    relaxation_box(Relaxation, Box),
    relaxation_bound(Relaxation, bound(_, Shapes, _, _)),
    memberchk(Slot-Shape, Shapes),
    shape_loss(Box, Slot-Shape, Entry, Loss).

%!  envelope_cut(+Relaxation, +Aim, -Proposal) is det.
%
%   The last move may end where a curve lies below its envelope. The cut is then at the nearest bend.

envelope_cut(Relaxation, Aim, Proposal) :-
    relaxation_bound(Relaxation, bound(_, Shapes, _, _)),
    (   memberchk(_-bent(_, _), Shapes),
        moves_made(Relaxation, Aim, Made),
        last(Made, Slot-Entry),
        memberchk(Slot-Shape, Shapes),
        nearest_bend(Shape, Entry, Bend)
    ->  relaxed_changes(Relaxation, Aim, Changes),
        foldl(less_gain(Relaxation), Changes, Aim, Lack),
        Proposal = Lack-(Slot-up_to(Bend))
    ;   Proposal = 0.0-none
    ).

less_gain(Relaxation, Slot-Entry, Lack0, Lack) :-
    relaxation_nearest(Relaxation, Nearest),
    arg(Slot, Nearest, From),
    slot_loss(Relaxation, Slot, From, Before),
    slot_loss(Relaxation, Slot, Entry, After),
    Lack is Lack0 - (Before - After).
