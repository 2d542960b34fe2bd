:- module(r2_learn,
          [ learn/3                     % +Search, +Options, -Learned
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [list_to_set/2]).
:- use_module(library(option), [option/2]).
:- use_module(r2_additive, []).
:- use_module('../runtime/r2_bridge', [ask/2]).
:- use_module('../logic/r2_conditions', [conjunction/3]).
:- use_module(r2_covering, []).

/** <module> Where a fit enters Prolog
*/

%!  learn(+Search, +Options, -Learned) is det.
%
%   Run the search in the module Search, with Python as its evaluator. Beyond
%   that search's own, Options are:
%
%     - given(+Conjunctions)
%       The user's known rules, not yet in normal form.
%     - constrained(+Boolean)
%       Whether a background file forbids some rules.

learn(Search, Options, Learned) :-
    option(given(Given), Options),
    maplist(conjunction([]), Given, Normal),
    list_to_set(Normal, Known),
    (   option(constrained(true), Options)
    ->  Forbidden = r2_learn:forbidden
    ;   Forbidden = none
    ),
    Search:learn(r2_bridge:ask, [known(Known), forbidden(Forbidden)|Options], Learned).

forbidden(Conditions) :-
    ask(forbidden(Conditions), Answer),
    Answer == true.
