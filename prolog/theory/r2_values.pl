:- module(r2_values,
          [ index_stand_ins/0,
            value_entry/3,              % +Name, +Value, -Entry
            entry_value/3,              % +Name, +Entry, -Value
            stand_in_entry/2,           % +Name, -Entry
            stated_number/3,            % +Name, +Value, -Number
            stated_level/3              % +Name, +Value, -Position
          ]).
:- use_module(r2_advice, [must_be_spelt_out/1]).
:- use_module(r2_dates, [date_days/2, days_date/2]).
:- use_module(r2_facts, [attribute_domain/3]).
:- use_module(r2_levels, [known_level/3, level_position/3]).
:- use_module(r2_names, [attribute_kind/2, unknown_name/3]).

:- set_prolog_flag(optimise, true).

/** <module> Values as people write them, and as entries to compute with

An entry is a float for a number or a date, and an integer position for a
level. A missing number is +(StandIn): arithmetic takes it for the stand-in,
and compound/1 still tells that it was missing.
*/

%!  stand_in_entry(+Name, -Entry) is det.

:- dynamic stand_in_entry/2.

%!  index_stand_ins is det.

index_stand_ins :-
    retractall(stand_in_entry(_, _)),
    forall(attribute_domain(Name, Domain, StandIn),
           (   Domain = nominal(_)
           ->  stated_level(Name, StandIn, Position),
               assertz(stand_in_entry(Name, Position))
           ;   stated_number(Name, StandIn, Number),
               assertz(stand_in_entry(Name, +(Number)))
           )).

%!  value_entry(+Name, +Value, -Entry) is det.
%
%   Entry is for the Value in a case. An unseen level counts as missing.

value_entry(Name, Value, Entry) :-
    attribute_kind(Name, Kind),
    !,
    (   Kind == nominal
    ->  (   known_level(Name, Value, Position)
        ->  Entry = Position
        ;   stand_in_entry(Name, Entry)
        )
    ;   ( Value == missing(Name) ; float(Value), Value =\= Value )
    ->  stand_in_entry(Name, Entry)
    ;   domain_number(Kind, Name, Value, Entry)
    ).

%!  entry_value(+Name, +Entry, -Value) is semidet.
%
%   Fails for a missing value, which a case leaves out.

entry_value(Name, Entry, Value) :-
    number(Entry),
    once(attribute_kind(Name, Kind)),
    (   Kind == nominal
    ->  once(level_position(Value, Name, Entry)),
        atom(Value)
    ;   Kind == date,
        days_date(Entry, Date)
    ->  Value = Date
    ;   abs(Entry) < 1.0e15,
        Entry =:= round(Entry)
    ->  Value is round(Entry)
    ;   Value = Entry
    ).

%!  stated_number(+Name, +Value, -Number:float) is det.
%!  stated_level(+Name, +Value, -Position:integer) is det.
%
%   For a Value in a condition, where an unknown level is an error.

stated_number(Name, Value, Number) :-
    once(attribute_kind(Name, Kind)),
    (   Kind == nominal
    ->  wrong_value(type_error(numeric_attribute, Name), Name)
    ;   domain_number(Kind, Name, Value, Number)
    ).

stated_level(Name, Value, Position) :-
    (   \+ attribute_kind(Name, nominal)
    ->  wrong_value(type_error(nominal_attribute, Name), Name)
    ;   known_level(Name, Value, Known)
    ->  Position = Known
    ;   Value == missing(Name)
    ->  once(stand_in_entry(Name, Position))
    ;   once(attribute_domain(Name, nominal(Levels), _)),
        unknown_name(level, Value, Levels)
    ).

domain_number(Kind, Name, Value, Number) :-
    (   number(Value)
    ->  (   abs(Value) =< 1.0e100
        ->  Number is float(Value)
        ;   wrong_value(domain_error(between(-1.0e100, 1.0e100), Value), Name)
        )
    ;   var(Value)
    ->  must_be_spelt_out(Name=Value)
    ;   Kind \== date
    ->  wrong_value(type_error(number, Value), Name)
    ;   date_days(Value, Days)
    ->  Number = Days
    ;   wrong_value(type_error(iso_date, Value), Name)
    ).

wrong_value(Fault, Name) :-
    format(atom(Hint), 'for ~q', [Name]),
    throw(error(Fault, context(_, Hint))).
