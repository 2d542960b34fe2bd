:- module(r2_clauses,
          [ assert_optimised/2,         % :Head, +Goals
            goals_body/2                % +Goals, -Body
          ]).

/** <module> Clauses that are made from a theory
*/

:- meta_predicate assert_optimised(:, +).

%!  assert_optimised(:Head, +Goals:list) is det.
%
%   Add a clause whose arithmetic is compiled.

assert_optimised(Module:Head, Goals) :-
    goals_body(Goals, Body),
    current_prolog_flag(optimise, Old),
    setup_call_cleanup(set_prolog_flag(optimise, true),
                       assertz(Module:(Head :- Body)),
                       set_prolog_flag(optimise, Old)).

%!  goals_body(+Goals:list, -Body) is det.

goals_body([], true).
goals_body([Goal|Goals], (Goal, Body)) :-
    goals_body(Goals, Body).
