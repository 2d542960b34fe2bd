:- module(r2_grid,
          [ whole_grid/1,               % -Grid
            grid_through/3,             % +Point, +Slots, -Grid
            snapped_span/3,             % +Own, +Span0, -Span
            snapped_box/3,              % +Grid, +Box0, -Box
            snapped_point/4             % +Grid, +Box, +Point0, -Point
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module('../theory/r2_points', [moved_point/3, stand_in_point/1, whole_slot/1, with_slot/4]).

:- set_prolog_flag(optimise, true).

/** <module> Columns that hold only whole numbers

A grid has a Slot-Own pair for each column that a search must keep whole. Such
a slot takes the whole numbers and the value Own, since a counterfactual may
always leave a column as the case has it.

Bounds still treat a span as continuous, which is sound. The search only moves
the ends of each box inward onto the grid, and tries only points on it.
*/

%!  whole_grid(-Grid) is det.
%
%   Every column of whole numbers, with no other value.

whole_grid(Grid) :-
    stand_in_point(StandIns),
    findall(Slot, whole_slot(Slot), Slots),
    grid_through(StandIns, Slots, Grid).

%!  grid_through(+Point, +Slots, -Grid) is det.
%
%   The columns of whole numbers among Slots, each with its value at Point.

grid_through(Point, Slots, Grid) :-
    findall(Slot-Own, ( member(Slot, Slots), whole_slot(Slot), arg(Slot, Point, Entry), Own is Entry ), Grid).

%!  snapped_box(+Grid, +Box0, -Box) is semidet.
%
%   Box is the least box around the points of Grid in Box0. Fails if there are none.

snapped_box(Grid, Box0, Box) :-
    foldl(snapped_slot, Grid, Box0, Box).

snapped_slot(Slot-Own, Box0, Box) :-
    arg(Slot, Box0, Span0),
    Span0 = span(Low, High, _),
    (   float_fractional_part(Low) =:= 0,
        float_fractional_part(High) =:= 0
    ->  Box = Box0
    ;   snapped_span(Own, Span0, Span),
        with_slot(Slot, Box0, Span, Box)
    ).

%!  snapped_span(+Own, +Span0, -Span) is semidet.

snapped_span(Own, span(Low0, High0, Gap), span(Low, High, Gap)) :-
    First is float(ceiling(Low0)),
    Last is float(floor(High0)),
    (   Low0 =< Own,
        Own =< High0
    ->  Low is min(First, Own),
        High is max(Last, Own)
    ;   First =< Last,
        Low = First,
        High = Last
    ).

%!  snapped_point(+Grid, +Box, +Point0, -Point) is det.
%
%   Point is Point0, rounded to Grid within Box, whose ends are on Grid.

snapped_point([], _, Point, Point) :-
    !.
snapped_point(Grid, Box, Point0, Point) :-
    findall(Slot-Whole,
            ( member(Slot-_, Grid),
              arg(Slot, Point0, Entry),
              float(Entry),
              arg(Slot, Box, span(Low, High, _)),
              Whole is min(max(float(round(Entry)), Low), High)
            ),
            Changes),
    moved_point(Point0, Changes, Point).
