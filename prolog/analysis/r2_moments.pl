:- module(r2_moments,
          [ any_calendar_value/2,       % +Part, -Domain
            dates_with_parts/1,         % -Dates
            calendar_box/3,             % +Grid, +Box0, -Box
            moment_from/5,              % +Date, +Box, +From, ?Direction, -Moment
            fits_calendar/3,            % +Date, +Box, +Moment
            calendar_threshold/4        % +Unit, +Low, +High, -Threshold
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [max_list/2, member/2, min_list/2]).
:- use_module(r2_boxes, [box_where/3]).
:- use_module('../theory/r2_calendar', [day_in_year/2, day_weekday/2, hour_number/2, hour_start/2]).
:- use_module('../theory/r2_layout', [calendar_slot/4]).
:- use_module('../theory/r2_points', [whole_slot/1, with_slot/4]).

:- set_prolog_flag(optimise, true).

/** <module> The moments that fall on given weekdays, days of the year and hours

The domains of a date's calendar parts make a _timetable_:

    timetable(WeekdayBits, FirstDay-LastDay, FirstHour-LastHour)

The next moment on a timetable is worked out, and not searched for by halving.
So a box is known to be empty or not at once, however many years it spans. Date
is the slot of a date column, and a Direction is 1 for later and -1 for earlier.
*/

%!  any_calendar_value(+Part, -Domain) is det.

any_calendar_value(weekday, levels(0b1111111)).
any_calendar_value(day_of_year, span(1.0, 366.0, no)).
any_calendar_value(hour, span(0.0, 23.0, no)).

%!  dates_with_parts(-Dates:list) is det.

dates_with_parts(Dates) :-
    (   calendar_slot(_, _, _, _)
    ->  findall(Date, calendar_slot(_, _, _, Date), All),
        sort(All, Dates)
    ;   Dates = []
    ).

%!  calendar_box(+Grid, +Box0, -Box) is semidet.
%
%   Each date's span starts and ends on its timetable and on Grid, and its parts
%   are narrowed to what that span allows. Fails if there is no such moment.

calendar_box(Grid, Box0, Box) :-
    dates_with_parts(Dates),
    foldl(narrowed_date(Grid), Dates, Box0, Box).

narrowed_date(Grid, Date, Box0, Box) :-
    box_timetable(Date, Box0, Timetable),
    arg(Date, Box0, span(Low, High, _)),
    (   memberchk(Date-Own, Grid)
    ->  Scale = whole
    ;   Scale = continuous,
        Own = Low
    ),
    findall(End,
            ( (   next_moment(Scale, Timetable, Low, 1, End)
              ;   next_moment(Scale, Timetable, High, -1, End)
              ;   End = Own, is_on_timetable(Timetable, Own)
              ),
              Low =< End, End =< High
            ),
            Ends),
    min_list(Ends, First),
    max_list(Ends, Last),
    Before is nexttoward(First, -1.0e300),
    box_where([Date-above(Before), Date-up_to(Last)], Box0, Box1),
    findall(Slot-Part, calendar_slot(_, Slot, Part, Date), Parts),
    foldl(narrowed_part(Scale, First-Last, Ends), Parts, Box1, Box).

narrowed_part(Scale, Span, Ends, Slot-Part, Box0, Box) :-
    part_domain(Part, Scale, Span, Ends, Allowed),
    arg(Slot, Box0, Domain0),
    common_values(Allowed, Domain0, Domain),
    with_slot(Slot, Box0, Domain, Box).

% What the part takes from First to Last. On whole days, only the Ends can have an hour other than 0.
part_domain(weekday, _, First-Last, _, levels(Bits)) :-
    Day is floor(First),
    day_weekday(Day, Weekday),
    Run is ((1 << min(floor(Last) - Day + 1, 7)) - 1) << Weekday,
    Bits is (Run \/ Run >> 7) /\ 0b1111111.
part_domain(day_of_year, _, First-Last, _, Domain) :-
    FirstDay is floor(First),
    LastDay is floor(Last),
    day_in_year(FirstDay, From),
    day_in_year(LastDay, To),
    (   LastDay - FirstDay < 365, From =< To
    ->  Domain = span(From, To, no)
    ;   any_calendar_value(day_of_year, Domain)
    ).
part_domain(hour, Scale, First-Last, Ends, span(From, To, no)) :-
    (   floor(First) =:= floor(Last)
    ->  moment_hour(First, From),
        moment_hour(Last, To)
    ;   Scale == whole
    ->  From = 0,
        findall(Hour, ( member(End, Ends), moment_hour(End, Hour) ), Hours),
        max_list(Hours, To)
    ;   any_calendar_value(hour, span(From, To, _))
    ).

moment_hour(Moment, Hour) :-
    hour_number(Moment, Number),
    Hour is Number mod 24.

common_values(levels(Some), levels(Others), levels(Bits)) :-
    Bits is Some /\ Others,
    Bits =\= 0.
common_values(span(Low1, High1, _), span(Low2, High2, _), span(Low, High, no)) :-
    Low is float(ceiling(max(Low1, Low2))),
    High is float(floor(min(High1, High2))),
    Low =< High.

box_timetable(Date, Box, timetable(Weekdays, FirstDay-LastDay, FirstHour-LastHour)) :-
    allowed_values(Date, Box, weekday, levels(Weekdays)),
    allowed_values(Date, Box, day_of_year, span(FirstDay, LastDay, _)),
    allowed_values(Date, Box, hour, span(FirstHour, LastHour, _)).

allowed_values(Date, Box, Part, Domain) :-
    findall(Own, ( calendar_slot(_, Slot, Part, Date), arg(Slot, Box, Own) ), Domains),
    any_calendar_value(Part, Any),
    foldl(common_values, Domains, Any, Domain).

%!  fits_calendar(+Date, +Box, +Moment) is semidet.
%
%   The parts of Moment lie in Box.

fits_calendar(Date, Box, Moment) :-
    box_timetable(Date, Box, Timetable),
    is_on_timetable(Timetable, Moment).

is_on_timetable(timetable(Weekdays, FirstDay-LastDay, FirstHour-LastHour), Moment) :-
    Day is floor(Moment),
    day_weekday(Day, Weekday),
    getbit(Weekdays, Weekday) =:= 1,
    day_in_year(Day, DayOfYear),
    FirstDay =< DayOfYear, DayOfYear =< LastDay,
    moment_hour(Moment, Hour),
    FirstHour =< Hour, Hour =< LastHour.

%!  moment_from(+Date, +Box, +From, ?Direction, -Moment) is nondet.
%
%   Moment is the nearest to From in Direction that lies in Box, with its parts.
%   It is a whole day if the column holds only those.

moment_from(Date, Box, From, Direction, Moment) :-
    box_timetable(Date, Box, Timetable),
    ( whole_slot(Date) -> Scale = whole ; Scale = continuous ),
    arg(Date, Box, span(Low, High, _)),
    member(Direction, [1, -1]),
    next_moment(Scale, Timetable, From, Direction, Moment),
    Low =< Moment, Moment =< High.

next_moment(whole, Timetable, From, Direction, Moment) :-
    Timetable = timetable(_, _, FirstHour-_),
    FirstHour =:= 0,
    ( Direction > 0 -> Start is ceiling(From) ; Start is floor(From) ),
    next_day(Timetable, Start, Direction, Day),
    Moment is float(Day).
next_moment(continuous, Timetable, From, Direction, Moment) :-
    hour_number(From, Start),
    next_hour(Timetable, Start, Direction, Number),
    (   Number =:= Start
    ->  Moment = From
    ;   Direction > 0
    ->  hour_start(Number, Moment)
    ;   Following is Number + 1,
        hour_start(Following, After),
        Moment is nexttoward(After, -1.0e300)
    ).

next_hour(Timetable, Start, Direction, Number) :-
    Timetable = timetable(_, _, First-Last),
    Today is Start div 24,
    Now is Start mod 24,
    (   ( Direction > 0 -> Now > Last ; Now < First )
    ->  FromDay is Today + Direction
    ;   FromDay = Today
    ),
    next_day(Timetable, FromDay, Direction, Day),
    Number is 24*Day + integer(max(First, min(Last, Start - 24*Day))).

% A jump towards the season stops a day short, since 29 February may not be on the way.
next_day(Timetable, Start, Direction, Day) :-
    Timetable = timetable(Weekdays, First-Last, _),
    day_in_year(Start, DayOfYear),
    (   ( DayOfYear < First ; DayOfYear > Last )
    ->  ( Direction > 0 -> Ahead is integer(First) - DayOfYear ; Ahead is DayOfYear - integer(Last) ),
        Next is Start + Direction*max(Ahead mod 366 - 1, 1),
        next_day(Timetable, Next, Direction, Day)
    ;   day_weekday(Start, Weekday),
        getbit(Weekdays, Weekday) =:= 0
    ->  Next is Start + Direction,
        next_day(Timetable, Next, Direction, Day)
    ;   Day = Start
    ).

%!  calendar_threshold(+Unit, +Low, +High, -Threshold) is semidet.
%
%   Threshold is the last float before a new `year`, `day` or `hour` near the middle
%   of the span. If the span holds no such change, the next smaller unit serves.

calendar_threshold(Unit, Low, High, Threshold) :-
    Middle is (Low + High)/2,
    (   unit_start(Unit, Middle, Start),
        Low < Start, Start =< High
    ->  Threshold is nexttoward(Start, Low)
    ;   memberchk(Unit-Smaller, [year-day, day-hour]),
        calendar_threshold(Smaller, Low, High, Threshold)
    ).

% The start of the unit that holds Moment, and of the next one.
unit_start(year, Moment, Start) :-
    member(Direction, [-1, 1]),
    Today is floor(Moment) + max(Direction, 0),
    next_day(timetable(0b1111111, 1-1, _), Today, Direction, Day),
    Start is float(Day).
unit_start(day, Moment, Start) :-
    member(Ahead, [0, 1]),
    Start is float(floor(Moment) + Ahead).
unit_start(hour, Moment, Start) :-
    hour_number(Moment, Now),
    member(Ahead, [0, 1]),
    Number is Now + Ahead,
    hour_start(Number, Start).
