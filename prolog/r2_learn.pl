:- module(r2_learn,
          [ learn/3                     % +Search, +Options, -Learned
          ]).
:- use_module(library(option), [select_option/3]).
:- use_module(r2_bridge, []).
:- use_module(r2_additive, []).
:- use_module(r2_covering, []).
:- autoload(r2_background, [with_constraints/3]).

/** <module> Where a fit enters Prolog
*/

%!  learn(+Search, +Options, -Learned) is det.
%
%   Run the search in the module Search, with Python as its evaluator. The
%   option constraints(Constraints) has it obey a background file.

learn(Search, Options0, Learned) :-
    (   select_option(constraints(Constraints), Options0, Options)
    ->  with_constraints(Constraints, Forbidden, Search:learn(r2_bridge:ask, [forbidden(Forbidden)|Options], Learned))
    ;   Search:learn(r2_bridge:ask, Options0, Learned)
    ).
