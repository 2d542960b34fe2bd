:- module(r2_dates,
          [ date_days/2,                % +Date, -Days
            days_date/2                 % +Days, -Date
          ]).
:- use_module(library(lists), [append/3, member/2]).

/** <module> Dates as days since 1970, in UTC

Both directions go through whole microseconds, as Python does, so a date on a
threshold falls on the same side in both languages.
*/

%!  date_days(+Date, -Days:float) is semidet.
%
%   Date is ISO 8601 text, date(Year, Month, Day) or Year-Month-Day.

date_days(date(Year, Month, Day), Days) :-
    !,
    moment_days(Year, Month, Day, 0, Days).
date_days(Year-Month-Day, Days) :-
    !,
    moment_days(Year, Month, Day, 0, Days).
date_days(Text, Days) :-
    atomic(Text),
    atom_codes(Text, Codes),
    once(phrase(iso_moment(Year, Month, Day, Microseconds), Codes)),
    moment_days(Year, Month, Day, Microseconds, Days).

moment_days(Year, Month, Day, Microseconds, Days) :-
    integer(Year), integer(Month), integer(Day),
    date_time_stamp(date(Year, Month, Day, 0, 0, 0, 0, -, -), Midnight),
    stamp_date_time(Midnight, date(Year, Month, Day, _, _, _, _, _, _), 0),
    Days is float(round(Midnight)*1000000 + Microseconds) / 86400.0e6.

iso_moment(Year, Month, Day, Microseconds) -->
    iso_digits(4, Year), "-", iso_digits(2, Month), "-", iso_digits(2, Day),
    (   ( "T" ; " " )
    ->  iso_minutes(Minutes), iso_seconds(Rest), iso_zone(Ahead),
        { Microseconds is (Minutes - Ahead)*60000000 + Rest }
    ;   { Microseconds = 0 }
    ).

iso_minutes(Minutes) -->
    iso_digits(2, Hour), ":", iso_digits(2, Minute),
    { Hour < 24, Minute < 60, Minutes is 60*Hour + Minute }.

iso_seconds(Microseconds) -->
    ":", iso_digits(2, Second),
    (   "."
    ->  { between(1, 9, Places) }, iso_digits(Places, Fraction)
    ;   { Places = 0, Fraction = 0 }
    ),
    { Second < 60, Microseconds is Second*1000000 + Fraction*1000000 // 10^Places }.
iso_seconds(0) --> [].

iso_zone(0) --> "Z" ; [].
iso_zone(Ahead) --> "+", iso_minutes(Ahead).
iso_zone(Ahead) --> "-", iso_minutes(Behind), { Ahead is -Behind }.

iso_digits(Count, Number, Codes, Rest) :-
    length(Digits, Count),
    append(Digits, Rest, Codes),
    forall(member(Digit, Digits), between(0'0, 0'9, Digit)),
    number_codes(Number, Digits).

%!  days_date(+Days:float, -Date:atom) is semidet.
%
%   Fails if no ISO 8601 text reads back as exactly Days.

days_date(Days, Date) :-
    abs(Days) < 3.0e6,
    Microseconds is round(Days*86400.0e6),
    divmod(Microseconds, 1000000, Seconds, Fraction),
    stamp_date_time(Seconds, date(Year, Month, Day, Hour, Minute, Second, _, _, _), 0),
    format(atom(Full), '~|~`0t~d~4+-~|~`0t~d~2+-~|~`0t~d~2+ ~|~`0t~d~2+:~|~`0t~d~2+:~|~`0t~0f~2+.~|~`0t~d~6+',
           [Year, Month, Day, Hour, Minute, Second, Fraction]),
    member(Length, [10, 16, 19, 26]),
    sub_atom(Full, 0, Length, _, Date),
    date_days(Date, Days),
    !.
