:- module(r2_conditions,
          [ op(700, xfx, in),
            restricted/3,               % +Conditions0, +Condition, -Conditions
            conjunction/3,              % +Conditions1, +Conditions2, -Conditions
            negation/3,                 % +Levels, +Condition, -Negation
            implies/2,                  % +Condition1, +Condition2
            subsumes/2,                 % +General, +Specific
            generalisation/3            % +Conditions1, +Conditions2, -Conditions
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module(library(ordsets), [ord_intersection/3, ord_subset/2, ord_subtract/3, ord_union/3]).

:- set_prolog_flag(optimise, true).

/** <module> The logic of conditions

A condition is `A > T`, `A =< T` or `A in Set`, where Set is an ordered set
of levels. A conjunction is a list in normal form: ordered by attribute, with
at most a lower bound and then an upper bound, or one set, for each. So two
conjunctions that mean the same are the same term.
*/

%!  restricted(+Conditions0, +Condition, -Conditions) is semidet.
%
%   Conditions is Conditions0 with Condition added, or tightened to it.
%   Fails if they contradict each other.

restricted([], New, [New]).
restricted([Old|Olds], New, Conditions) :-
    arg(1, Old, OldAttribute),
    arg(1, New, NewAttribute),
    compare(Order, OldAttribute, NewAttribute),
    restricted(Order, Old, Olds, New, Conditions).

restricted(<, Old, Olds, New, [Old|Conditions]) :-
    restricted(Olds, New, Conditions).
restricted(>, Old, Olds, New, [New, Old|Olds]).
restricted(=, Old, Olds, New, Conditions) :-
    met(Old, New, Olds, Conditions),
    !.

met(A in Set1, A in Set2, Olds, [A in Set|Olds]) :-
    ord_intersection(Set1, Set2, Set),
    Set \== [].
met(A > Low1, A > Low2, Olds, [A > Low|Olds]) :-
    Low is max(Low1, Low2),
    \+ ( Olds = [A =< High|_], High =< Low ).
met(A > Low, A =< High, Olds, [A > Low|Conditions]) :-
    Low < High,
    restricted(Olds, A =< High, Conditions).
met(A =< High, A > Low, Olds, [A > Low, A =< High|Olds]) :-
    Low < High.
met(A =< High1, A =< High2, Olds, [A =< High|Olds]) :-
    High is min(High1, High2).

%!  conjunction(+Conditions1, +Conditions2, -Conditions) is semidet.
%
%   Both hold. Conditions2 need not be in normal form.

conjunction(Conditions1, Conditions2, Conditions) :-
    foldl(also, Conditions2, Conditions1, Conditions).

also(Condition, Conditions0, Conditions) :-
    restricted(Conditions0, Condition, Conditions).

%!  negation(+Levels, +Condition, -Negation) is semidet.
%
%   Levels has an Attribute-Set pair for each nominal attribute. Fails for
%   a condition that always holds.

negation(Levels, Condition, Negation) :-
    negated(Condition, Levels, Negation).

negated(A > T, _, A =< T).
negated(A =< T, _, A > T).
negated(A in Set, Levels, A in Others) :-
    memberchk(A-All, Levels),
    ord_subtract(All, Set, Others),
    Others \== [].

%!  implies(+Condition1, +Condition2) is semidet.

implies(A > T1, A > T2) :- T1 >= T2.
implies(A =< T1, A =< T2) :- T1 =< T2.
implies(A in Set1, A in Set2) :- ord_subset(Set1, Set2).

%!  subsumes(+General, +Specific) is semidet.
%
%   General holds wherever Specific does.

subsumes([], _).
subsumes([Condition|General], Specific) :-
    once(( member(Stricter, Specific), implies(Stricter, Condition) )),
    subsumes(General, Specific).

%!  generalisation(+Conditions1, +Conditions2, -Conditions) is det.
%
%   Conditions is the tightest conjunction that subsumes both.

generalisation(Conditions1, Conditions2, Conditions) :-
    findall(Condition,
            ( member(One, Conditions1),
              member(Other, Conditions2),
              joined(One, Other, Condition)
            ),
            Conditions).

joined(A > T1, A > T2, A > T) :- T is min(T1, T2).
joined(A =< T1, A =< T2, A =< T) :- T is max(T1, T2).
joined(A in Set1, A in Set2, A in Set) :- ord_union(Set1, Set2, Set).
