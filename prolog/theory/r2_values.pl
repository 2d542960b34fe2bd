:- module(r2_values,
          [ value_entry/3,              % +Name, +Value, -Entry
            entry_value/3,              % +Name, +Entry, -Value
            stand_in_entry/2,           % +Name, -Entry
            stated_number/3,            % +Name, +Value, -Number
            stated_level/3,             % +Name, +Value, -Bit
            known_level/4               % +Name, +Levels, +Value, -Bit
          ]).
:- use_module(library(lists), [member/2, nth0/3]).
:- use_module(r2_advice, [must_be_spelt_out/1]).
:- use_module(r2_dates, [date_days/2, days_date/2]).
:- use_module(r2_facts, [attribute_domain/3, lower_case/2]).
:- use_module(r2_names, [unknown_name/3]).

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
    ->  must_be_spelt_out(Name=Value)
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
%   A value that is no level counts as the one level, if there is just one, that
%   differs from it only in case or in surrounding white space.

known_level(Name, Levels, Value, Bit) :-
    level_label(Name, Value, Label),
    (   level_bit(Levels, Label, Found)
    ->  Bit = Found
    ;   truth_spelling(Label, Truth),
        forall(member(Level, Levels), memberchk(Level, [false, true, missing(_)])),
        level_bit(Levels, Truth, Found)
    ->  Bit = Found
    ;   atom(Label),
        folded_label(Label, Folded),
        findall(Level, ( member(Level, Levels), atom(Level), folded_label(Level, Folded) ), [Only]),
        level_bit(Levels, Only, Bit)
    ).

folded_label(Label, Folded) :-
    white_space(Spaces),
    split_string(Label, "", Spaces, [Stripped]),
    string_chars(Stripped, Letters),
    lower_letters(Letters, ' ', Lower),
    atomic_list_concat(Lower, Folded).

% string_lower/2 depends on the locale. In Unicode, a sigma has its own form at the end of a word.
lower_letters([], _, []).
lower_letters([Letter|Letters], Previous, [Lower|Lowers]) :-
    (   Letter == '\u03A3',
        has_case(Previous),
        \+ ( Letters = [Next|_], has_case(Next) )
    ->  Lower = '\u03C2'
    ;   lower_letter(Letter, Known)
    ->  Lower = Known
    ;   Lower = Letter
    ),
    lower_letters(Letters, Letter, Lowers).

lower_letter(Letter, Lower) :-
    (   char_code(Letter, Code),
        between(0'A, 0'Z, Code)
    ->  Shifted is Code - 0'A + 0'a,
        char_code(Lower, Shifted)
    ;   lower_case(Letter, Lower)
    ).

has_case(Letter) :-
    once(( lower_letter(Letter, _) ; lower_case(_, Letter) ; a @=< Letter, Letter @=< z )).

% What Python's str.strip removes.
white_space("\t\n\v\f\r\x1C\\x1D\\x1E\\x1F\ \x85\\xA0\\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\c
             \u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F\u3000").

level_label(Name, Value, Label) :-
    (   ( atom(Value) ; Value == missing(Name) )
    ->  Label = Value
    ;   float(Value),
        catch(Whole is integer(Value), error(evaluation_error(_), _), fail),
        Whole =:= Value
    ->  atom_number(Label, Whole)
    ;   atomic(Value)
    ->  format(atom(Label), '~w', [Value])
    ;   must_be_spelt_out(Name=Value),
        format(atom(Text), '~w', [Value]),
        format(atom(Hint), 'write the level in quotes: ~q', [Text]),
        throw(error(type_error(atomic, Value), context(_, Hint)))
    ).

level_bit(Levels, Level, Bit) :-
    once(nth0(Position, Levels, Level)),
    Bit is 1 << Position.

truth_spelling(Label, Truth) :-
    memberchk(Label-Truth, ['0'-false, 'False'-false, 'FALSE'-false, '1'-true, 'True'-true, 'TRUE'-true]).
