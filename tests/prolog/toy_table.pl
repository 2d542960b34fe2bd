:- module(toy_table,
          [ rows/2,                     % +Conditions, -Rows
            cut/2,                      % +Conditions, -Cut
            mean/2                      % +Numbers, -Mean
          ]).
:- use_module(library(lists), [member/2, sum_list/2]).

/** <module> A table for evaluators written in Prolog

It has 100 rows (X-Z)-Y on a grid. Y is 10 where x > 3 and z > 5, else 0.
*/

%!  rows(+Conditions, -Rows) is det.

rows(Conditions, Rows) :-
    findall((X-Z)-Y,
            ( between(0, 9, X),
              between(0, 9, Z),
              forall(member(Condition, Conditions), holds(Condition, [x-X, z-Z])),
              ( X > 3, Z > 5 -> Y = 10 ; Y = 0 )
            ),
            Rows).

holds(A > T, Case) :- memberchk(A-V, Case), V > T.
holds(A =< T, Case) :- memberchk(A-V, Case), V =< T.

%!  cut(+Conditions, -Cut) is nondet.
%
%   Cut splits the rows that meet Conditions.

cut(Conditions, A > T) :-
    member(A, [x, z]),
    between(0, 8, T),
    rows([A > T|Conditions], [_|_]),
    rows([A =< T|Conditions], [_|_]).

%!  mean(+Numbers, -Mean) is det.

mean(Numbers, Mean) :-
    sum_list(Numbers, Sum),
    length(Numbers, Count),
    Mean is Sum/max(Count, 1).
