:- module(r2_calendar,
          [ calendar_part/1,            % ?Part
            calendar_entry/3,           % +Part, +Days, -Entry
            day_weekday/2,              % +Day, -Weekday
            day_in_year/2,              % +Day, -DayOfYear
            hour_number/2,              % +Days, -Number
            hour_start/2                % +Number, -Days
          ]).

:- set_prolog_flag(optimise, true).

/** <module> The parts of a date that repeat

Days is a float that counts days since 1970-01-01 in UTC, and Day is its whole part.
*/

%!  calendar_part(?Part) is nondet.

calendar_part(weekday).
calendar_part(day_of_year).
calendar_part(hour).

%!  calendar_entry(+Part, +Days, -Entry) is det.
%
%   A weekday is the position of a level, and so an integer. The others are floats.

calendar_entry(weekday, Days, Weekday) :-
    Day is floor(Days),
    day_weekday(Day, Weekday).
calendar_entry(day_of_year, Days, Entry) :-
    Day is floor(Days),
    day_in_year(Day, DayOfYear),
    Entry is float(DayOfYear).
calendar_entry(hour, Days, Entry) :-
    hour_number(Days, Number),
    Entry is float(Number mod 24).

%!  day_weekday(+Day:integer, -Weekday:integer) is det.
%
%   From 0 for Monday. Day 0 was a Thursday.

day_weekday(Day, Weekday) :-
    Weekday is (Day + 3) mod 7.

%!  day_in_year(+Day:integer, -DayOfYear:integer) is det.
%
%   From 1 to 366, counted as in a leap year. The calendar repeats after 400 years, which have 146,097 days.

day_in_year(Day, DayOfYear) :-
    Stamp is (Day mod 146097)*86400,
    stamp_date_time(Stamp, date(_, Month, DayOfMonth, _, _, _, _, _, _), 0),
    arg(Month, days_before(0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335), Before),
    DayOfYear is Before + DayOfMonth.

%!  hour_number(+Days, -Number:integer) is det.
%
%   Whole hours since 1970. The time is rounded to microseconds first, since 08:00
%   as a share of a day may fall just short. That never takes it into another day.

hour_number(Days, Number) :-
    Exact is Days*86400.0e6,
    Microseconds is floor(Exact) + truncate(2*(Exact - floor(Exact))),
    Midnight is 24*floor(Days),
    Number is max(Midnight, min(Midnight + 23, Microseconds div 3600000000)).

%!  hour_start(+Number:integer, -Days:float) is det.
%
%   The least float whose hour_number/2 is Number or more.

hour_start(Number, Days) :-
    Near is Number/24.0,
    (   Number mod 24 =:= 0,
        Number =:= 24*floor(Near)
    ->  Days = Near
    ;   Reach is 1.0e-11 + 1.0e-15*abs(Near),       % over half a microsecond, and over the rounding of Near
        Before is Near - Reach,
        After is Near + Reach,
        bisected_start(Before, After, Number, Days)
    ).

bisected_start(Before, After, Number, Days) :-
    Middle is (Before + After)/2,
    (   ( Middle =< Before ; Middle >= After )
    ->  Days = After
    ;   hour_number(Middle, Reached),
        Reached >= Number
    ->  bisected_start(Before, Middle, Number, Days)
    ;   bisected_start(Middle, After, Number, Days)
    ).
