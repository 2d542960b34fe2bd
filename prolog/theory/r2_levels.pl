:- module(r2_levels,
          [ index_levels/0,
            level_count/2,              % ?Name, ?Count
            level_position/3,           % ?Level, ?Name, ?Position
            known_level/3,              % +Name, +Value, -Position
            positions_bits/2            % +Positions, -Bits
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [nth0/3]).
:- use_module(r2_advice, [must_be_spelt_out/1]).
:- use_module(r2_facts, [attribute_domain/3, lower_case/2]).

:- set_prolog_flag(optimise, true).

/** <module> Find a level among many, in constant time

A level is known by its position in its attribute's list, counted from 0. A
set of levels is an integer with a bit for each position.
*/

%!  level_count(?Name, ?Count) is nondet.
%!  level_position(?Level, ?Name, ?Position) is nondet.

:- dynamic level_count/2, level_position/3, folded_position/3, has_folded_levels/1.

%!  index_levels is det.

index_levels :-
    retractall(level_count(_, _)),
    retractall(level_position(_, _, _)),
    retractall(has_folded_levels(_)),
    forall(attribute_domain(Name, nominal(Levels), _),
           ( length(Levels, Count),
             assertz(level_count(Name, Count)),
             forall(nth0(Position, Levels, Level), assertz(level_position(Level, Name, Position)))
           )).

%!  positions_bits(+Positions:list(integer), -Bits:integer) is det.
%
%   Neighbouring runs of bits are joined in pairs. To set one bit after another
%   would copy the whole integer each time.

positions_bits(Positions, Bits) :-
    sort(Positions, Sorted),
    maplist(lone_run, Sorted, Runs),
    runs_bits(Runs, Bits).

lone_run(Position, Position-1).

runs_bits([], 0).
runs_bits([Start-Run|Runs], Bits) :-
    (   Runs == []
    ->  Bits is Run << Start
    ;   joined_runs([Start-Run|Runs], Fewer),
        runs_bits(Fewer, Bits)
    ).

joined_runs([Start-Run, NextStart-NextRun|Runs], [Start-Joined|Fewer]) :-
    !,
    Joined is Run \/ NextRun << (NextStart - Start),
    joined_runs(Runs, Fewer).
joined_runs(Runs, Runs).

%!  known_level(+Name, +Value, -Position) is semidet.
%
%   As in Python, 4, 4.0 and '4' are one level, and 1 may stand for `true`.
%   A value that is no level counts as the one level, if there is just one, that
%   differs from it only in case or in surrounding white space.

known_level(Name, Value, Position) :-
    level_label(Name, Value, Label),
    (   level_position(Label, Name, Found)
    ->  Position = Found
    ;   truth_spelling(Label, Truth),
        level_position(Truth, Name, Found),
        forall(level_position(Level, Name, _), memberchk(Level, [false, true, missing(_)]))
    ->  Position = Found
    ;   atom(Label),
        fold_levels(Name),
        folded_label(Label, Folded),
        findall(Found, folded_position(Folded, Name, Found), [Position])
    ).

% Most cases spell their levels exactly, so this index waits for one that does not.
fold_levels(Name) :-
    has_folded_levels(Name),
    !.
fold_levels(Name) :-
    retractall(folded_position(_, Name, _)),
    forall(( level_position(Level, Name, Position), atom(Level) ),
           ( folded_label(Level, Folded),
             assertz(folded_position(Folded, Name, Position))
           )),
    assertz(has_folded_levels(Name)).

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

truth_spelling(Label, Truth) :-
    memberchk(Label-Truth, ['0'-false, 'False'-false, 'FALSE'-false, '1'-true, 'True'-true, 'TRUE'-true]).
