:- module(r2_mergers,
          [ merger/5                    % +Language, +Wide, +Narrow, -Conditions, -Replaced
          ]).
:- use_module(library(lists), [member/2, select/3]).
:- use_module(r2_conditions).
:- use_module(r2_specialise).

/** <module> One rule that might do the work of two that add up

A greedy search often finds one true rule in pieces, such as a wide rule and
an exception that cancels part of it.
*/

%!  merger(+Language, +Wide, +Narrow, -Conditions, -Replaced) is nondet.
%
%   A rule with Conditions might take the place of the rules Replaced, which
%   are among the Id-Conditions pairs Wide and Narrow. Two rules can be
%   pieces of one only if Narrow tests all the attributes that Wide tests.

merger(Language, Wide, Narrow, Conditions, Replaced) :-
    Wide = _-WideConditions,
    Narrow = _-NarrowConditions,
    tests_all(NarrowConditions, WideConditions),
    (   exception_removed(Language, WideConditions, NarrowConditions, Conditions),
        Replaced = [Wide, Narrow]
    ;   band_between(Language, Wide, Narrow, Conditions),
        Replaced = [Wide, Narrow]
    ;   Wide @< Narrow,
        tests_all(WideConditions, NarrowConditions),
        generalisation(WideConditions, NarrowConditions, Conditions),
        allowed(Language, Conditions),
        Replaced = [Wide, Narrow]
    ;   common_region(Language, WideConditions, NarrowConditions, Conditions),
        Replaced = [Wide]
    ).

% Narrow cancels Wide on one side of a cut, so the true rule is the other side.
exception_removed(Language, Wide, Narrow, Conditions) :-
    select(Cut, Narrow, Rest),
    Rest \== [],
    \+ memberchk(Cut, Wide),
    remainder(Language, Rest, Cut, Conditions).

% Two steps along one attribute make a band.
band_between(Language, Wide, Narrow, Conditions) :-
    Wide = _-[Bound],
    Narrow = _-[Cut],
    (   Region = [Bound]
    ;   Wide @< Narrow,
        remainder(Language, [], Bound, Region)
    ),
    remainder(Language, Region, Cut, Conditions),
    Conditions = [_, _].

% The two are the sides of one cut, so one of them may stand for the region before that cut.
common_region(Language, Wide, Narrow, Conditions) :-
    select(Cut, Narrow, Conditions),
    remainder(Language, Conditions, Cut, Wide),
    allowed(Language, Conditions).

tests_all(Conditions, Others) :-
    \+ ( member(Other, Others), \+ tests_same(Conditions, Other) ).

tests_same(Conditions, Condition) :-
    arg(1, Condition, Attribute),
    member(Other, Conditions),
    arg(1, Other, Attribute),
    !.
