:- module(r2_timing,
          [ best_moments/4,             % +Box, +Shapes, -Moments, -Proposal
            timetabled_point/3          % +Box, +Point0, -Point
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/3]).
:- use_module(library(lists), [append/3, max_member/2, member/2, min_member/2]).
:- use_module(r2_moments, [calendar_threshold/4, dates_with_parts/1, fits_calendar/3, moment_from/5]).
:- use_module(r2_shapes, [shape_loss/4, shape_peak/3]).
:- use_module('../theory/r2_calendar', [calendar_entry/3]).
:- use_module('../theory/r2_layout', [calendar_slot/4]).
:- use_module('../theory/r2_points', [moved_point/3, with_slot/4]).

:- set_prolog_flag(optimise, true).

/** <module> Choose a date at which its calendar parts come near their peaks

A bound takes a date, its season, its weekday and its hour each at its own peak.
That is sound, but no one moment may reach them all. This module finds a moment
that loses little. No proof rests on it: the moment is a point to try, and its
loss tells whether a cut in the date is what the bound needs most.
*/

%!  best_moments(+Box, +Shapes, -Moments:list(pair), -Proposal:pair) is det.
%
%   Moments has a Date-Moment pair for each date with parts that Box leaves free.
%   Proposal is the greatest loss among them, with a cut in that date.

best_moments(Box, Shapes, Moments, Proposal) :-
    dates_with_parts(Dates),
    findall(Loss-(Date-Moment), ( member(Date, Dates), best_moment(Date, Box, Shapes, Loss-Moment) ), Found),
    findall(Change, member(_-Change, Found), Moments),
    (   max_member(Most-(Worst-_), Found),
        Most > 0
    ->  arg(Worst, Box, span(Low, High, _)),
        ( calendar_threshold(year, Low, High, T) -> Check = up_to(T) ; Check = half ),
        Proposal = Most-(Worst-Check)
    ;   Proposal = 0.0-none
    ).

best_moment(Date, Box, Shapes, Best) :-
    arg(Date, Box, Span),
    Span = span(Low, High, _),
    Low < High,
    ( memberchk(Date-Own, Shapes) -> true ; Own = near(Low, 0.0) ),
    shape_peak(Own, Span, Anchor),
    findall(Slot-Shape,
            ( member(Part, [day_of_year, weekday, hour]),
              calendar_slot(_, Slot, Part, Date),
              memberchk(Slot-Shape, Shapes)
            ),
            Parts),
    findall(Moment, likely_moment(Date, Box, Parts, Anchor, Moment), All),
    sort([Low, High|All], Likely),
    maplist(moment_loss(Box, Date-Own, Parts), Likely, Losses),
    min_member(Best, Losses).

% From the date's own peak, or from the season's on either side, go on to where
% the parts peak. The slowest of them are given up first.
likely_moment(Date, Box, _, Anchor, Anchor) :-
    fits_calendar(Date, Box, Anchor).
likely_moment(Date, Box, Parts, Anchor, Moment) :-
    (   Start = Anchor
    ;   Parts = [Slot-Season|_],
        calendar_slot(_, Slot, day_of_year, _),
        at_peak(Slot-Season, Box, InSeason),
        moment_from(Date, InSeason, Anchor, _, Start)
    ),
    append(_, Kept, Parts),
    foldl(at_peak, Kept, Box, Peaking),
    moment_from(Date, Peaking, Start, _, Moment).

at_peak(Slot-Shape, Box0, Box) :-
    (   Shape = levels(_, Best, _)
    ->  Domain = levels(Best)
    ;   arg(Slot, Box0, Span),
        shape_peak(Shape, Span, Peak),
        Domain = span(Peak, Peak, no)
    ),
    with_slot(Slot, Box0, Domain, Box).

moment_loss(Box, Own, Parts, Moment, Loss-Moment) :-
    shape_loss(Box, Own, Moment, OwnLoss),
    foldl(add_part_loss(Box, Moment), Parts, OwnLoss, Loss).

add_part_loss(Box, Moment, Slot-Shape, Loss0, Loss) :-
    once(calendar_slot(_, Slot, Part, _)),
    calendar_entry(Part, Moment, Entry),
    shape_loss(Box, Slot-Shape, Entry, Own),
    Loss is Loss0 + Own.

%!  timetabled_point(+Box, +Point0, -Point) is det.
%
%   Each date whose parts lie outside Box moves to where they lie inside.

timetabled_point(Box, Point0, Point) :-
    dates_with_parts(Dates),
    include(is_mistimed(Box, Point0), Dates, Mistimed),
    (   Mistimed == []
    ->  Point = Point0
    ;   maplist(next_fitting(Box, Point0), Mistimed, Changes),
        moved_point(Point0, Changes, Point)
    ).

is_mistimed(Box, Point, Date) :-
    arg(Date, Point, Entry),
    \+ fits_calendar(Date, Box, Entry).

next_fitting(Box, Point, Date, Date-Moment) :-
    arg(Date, Point, Entry),
    From is Entry,
    (   moment_from(Date, Box, From, _, Next)
    ->  Moment = Next
    ;   arg(Date, Box, span(Moment, _, _))
    ).
