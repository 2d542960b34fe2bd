:- module(r2_queries,
          [ prepare_theory/0
          ]).
:- reexport('../theory/r2_facts', except([target_unit/1, prediction_noise/1, rounding_margin/2])).
:- reexport('../theory/r2_names', [attribute/2]).
:- reexport('../theory/r2_predict', [predict/2]).
:- reexport('../theory/r2_why').
:- reexport(r2_lookups).
:- reexport(r2_bounds).
:- reexport(r2_counterfactual).
:- reexport(r2_monotonicity).
:- use_module('../theory/r2_effects', [compile_effects/0]).
:- use_module('../theory/r2_layout', [lay_out_theory/0]).
:- use_module('../theory/r2_levels', [index_levels/0]).
:- use_module('../theory/r2_names', [index_names/0]).
:- use_module('../theory/r2_points', [prepare_points/0]).
:- use_module('../theory/r2_predict', [compile_rules/0]).
:- use_module('../theory/r2_values', [index_stand_ins/0]).
:- use_module(r2_rankings, [forget_rankings/0]).
:- use_module(r2_taylor, [forget_expansions/0]).

/** <module> Questions to a theory

An exported theory holds every module of theory/ and analysis/, and loads them
as one. So no two of them may define the same predicate.
*/

%!  prepare_theory is det.
%
%   Compile the theory's facts. Call it again after changing them.

prepare_theory :-
    index_names,
    index_levels,
    index_stand_ins,
    lay_out_theory,
    prepare_points,
    compile_effects,
    compile_rules,
    forget_expansions,
    forget_rankings.
