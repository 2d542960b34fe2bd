:- module(r2_values,
          [ value_entry/3,              % +Name, +Value, -Entry
            entry_value/3,              % +Name, +Entry, -Value
            stand_in_entry/2,           % +Name, -Entry
            stated_number/3,            % +Name, +Value, -Number
            stated_level/3,             % +Name, +Value, -Bit
            known_level/4               % +Name, +Levels, +Value, -Bit
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [member/2, nth0/3]).
:- use_module(r2_dates, [date_days/2, days_date/2]).
:- use_module(r2_facts, [attribute_domain/3, unknown_name/3]).

:- set_prolog_flag(optimise, true).

/** <module> Values as people write them, and as entries to compute with

An entry is a float for a number or a date, and a single bit for a level. A
missing number is +(StandIn): arithmetic takes it for the stand-in, and
compound/1 still tells that it was missing.
*/

%!  value_entry(+Name, +Value, -Entry) is det.
%
%   Entry is for the Value in a case. An unseen level counts as missing.

value_entry(Name, Value, Entry) :-
    attribute_domain(Name, Domain, _),
    !,
    (   Domain = nominal(Levels)
    ->  (   known_level(Name, Levels, Value, Bit)
        ->  Entry = Bit
        ;   stand_in_entry(Name, Entry)
        )
    ;   ( Value == missing(Name) ; float(Value), Value =\= Value )
    ->  stand_in_entry(Name, Entry)
    ;   domain_number(Domain, Name, Value, Entry)
    ).

%!  stand_in_entry(+Name, -Entry) is det.

stand_in_entry(Name, Entry) :-
    once(attribute_domain(Name, Domain, StandIn)),
    (   Domain = nominal(Levels)
    ->  level_bit(Levels, StandIn, Entry)
    ;   domain_number(Domain, Name, StandIn, Number),
        Entry = +(Number)
    ).

%!  entry_value(+Name, +Entry, -Value) is semidet.
%
%   Fails for a missing value, which a case leaves out.

entry_value(Name, Entry, Value) :-
    number(Entry),
    once(attribute_domain(Name, Domain, _)),
    (   Domain = nominal(Levels)
    ->  Position is lsb(Entry),
        nth0(Position, Levels, Value),
        atom(Value)
    ;   Domain = date(_, _, _),
        days_date(Entry, Date)
    ->  Value = Date
    ;   abs(Entry) < 1.0e15,
        Entry =:= round(Entry)
    ->  Value is round(Entry)
    ;   Value = Entry
    ).

%!  stated_number(+Name, +Value, -Number:float) is det.
%!  stated_level(+Name, +Value, -Bit:integer) is det.
%
%   For a Value in a condition, where an unknown level is an error.

stated_number(Name, Value, Number) :-
    once(attribute_domain(Name, Domain, _)),
    (   Domain = nominal(_)
    ->  wrong_value(type_error(numeric_attribute, Name), Name)
    ;   domain_number(Domain, Name, Value, Number)
    ).

stated_level(Name, Value, Bit) :-
    (   attribute_domain(Name, nominal(Levels), _)
    ->  (   known_level(Name, Levels, Value, Known)
        ->  Bit = Known
        ;   Value == missing(Name)
        ->  stand_in_entry(Name, Bit)
        ;   unknown_name(level, Value, Levels)
        )
    ;   wrong_value(type_error(nominal_attribute, Name), Name)
    ).

domain_number(Domain, Name, Value, Number) :-
    (   number(Value)
    ->  (   abs(Value) =< 1.0e100
        ->  Number is float(Value)
        ;   wrong_value(domain_error(between(-1.0e100, 1.0e100), Value), Name)
        )
    ;   var(Value)
    ->  wrong_value(instantiation_error, Name)
    ;   Domain \= date(_, _, _)
    ->  wrong_value(type_error(number, Value), Name)
    ;   date_days(Value, Days)
    ->  Number = Days
    ;   wrong_value(type_error(iso_date, Value), Name)
    ).

wrong_value(Fault, Name) :-
    format(atom(Hint), 'for ~q', [Name]),
    throw(error(Fault, context(_, Hint))).

%!  known_level(+Name, +Levels, +Value, -Bit) is semidet.
%
%   As in Python, 4, 4.0 and '4' are one level, and 1 may stand for `true`.

known_level(Name, Levels, Value, Bit) :-
    level_label(Name, Value, Label),
    (   level_bit(Levels, Label, Found)
    ->  Bit = Found
    ;   truth_spelling(Label, Truth),
        forall(member(Level, Levels), memberchk(Level, [false, true, missing(_)])),
        level_bit(Levels, Truth, Bit)
    ).

level_label(Name, Value, Label) :-
    (   ( atom(Value) ; Value == missing(Name) )
    ->  Label = Value
    ;   float(Value),
        catch(Whole is integer(Value), error(evaluation_error(_), _), fail),
        Whole =:= Value
    ->  atom_number(Label, Whole)
    ;   must_be(atomic, Value),
        format(atom(Label), '~w', [Value])
    ).

level_bit(Levels, Level, Bit) :-
    once(nth0(Position, Levels, Level)),
    Bit is 1 << Position.

truth_spelling(Label, Truth) :-
    memberchk(Label-Truth, ['0'-false, 'False'-false, 'FALSE'-false, '1'-true, 'True'-true, 'TRUE'-true]).
