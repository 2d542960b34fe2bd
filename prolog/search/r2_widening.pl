:- module(r2_widening,
          [ widened/4                   % +Search, +Known, +Rules0, -Rules
          ]).
:- use_module(library(apply), [exclude/3, foldl/4]).
:- use_module(library(lists), [member/2, selectchk/3, selectchk/4]).
:- use_module(library(pairs), [pairs_keys_values/3]).
:- use_module('../logic/r2_conditions', [subsumes/2]).
:- use_module('../logic/r2_specialise', [allowed/2]).
:- use_module(r2_covering_prices, [widening_pays/2]).
:- use_module(r2_covering_state).

/** <module> Finished rules lose the conditions that they do not need
*/

%!  widened(+Search, +Known, +Rules0, -Rules) is det.
%
%   Widen each rule in turn, and drop the rules that it then subsumes. The
%   rules whose conditions are in Known stay as they are.

widened(Search, Known, Rules0, Rules) :-
    foldl(widened_rule(Search, Known), Rules0, Rules0, Rules).

widened_rule(Search, Known, Rule, Rules0, Rules) :-
    Rule = rule(Conditions, _),
    (   \+ memberchk(Conditions, Known),
        memberchk(Rule, Rules0),
        without_needless_condition(Search, Rule, Fewer)
    ->  described(Search, Fewer, Region),
        region_rule(Region, Wider),
        traced(Search, widened(Conditions, Fewer)),
        exclude(subsumed(Known, Fewer, Rule), Rules0, Rules1),
        selectchk(Rule, Rules1, Wider, Rules2),
        widened_rule(Search, Known, Wider, Rules2, Rules)
    ;   Rules = Rules0
    ).

without_needless_condition(Search, rule(Conditions, Kind), Fewer) :-
    Conditions \== [],
    asked(Search, widenings(Conditions, Kind), Widenings),
    pairs_keys_values(Pairs, Conditions, Widenings),
    search_cut_terms(Search, CutTerms),
    search_language(Search, Language),
    member(Condition-Added, Pairs),
    widening_pays(CutTerms, Added),
    selectchk(Condition, Conditions, Fewer),
    allowed(Language, Fewer),
    !.

subsumed(Known, Wider, Spared, Rule) :-
    Rule \== Spared,
    Rule = rule(Conditions, _),
    subsumes(Wider, Conditions),
    \+ memberchk(Conditions, Known).
