:- use_module(library(plunit)).
:- use_module('../../prolog/theory/r2_dates').

:- begin_tests(dates).

spelt('1970-01-02', 1).
spelt("1969-12-31", -1).
spelt(date(2000, 3, 1), 11017).
spelt(2000-03-01, 11017).
spelt('1970-01-01T06:00', 0.25).
spelt('1970-01-01 06:00:00.000Z', 0.25).
spelt('1970-01-01T08:00:00+02:00', 0.25).
spelt('1970-01-01T04:30-01:30', 0.25).

test(spellings, [forall(spelt(Date, Expected)), Days =:= Expected]) :-
    date_days(Date, Days).
test(no_date, [forall(member(Text, ['2021-02-30', '2021-2-3', '2021-02-03 25:00', soon, date(a, 1, 1)])), fail]) :-
    date_days(Text, _).
test(shortest_text, [forall(member(Date, ['0987-01-02', '1969-12-31 23:59', '2024-02-29 01:02:03.000004'])),
                     Back == Date]) :-
    date_days(Date, Days),
    days_date(Days, Back).
test(between_microseconds, fail) :-
    days_date(1.0e-13, _).

:- end_tests(dates).
