:- module(r2_capping,
          [ capped/4                    % +Search, +Most, +Theory0, -Theory
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [member/2, nth1/3]).
:- use_module(library(pairs), [map_list_to_pairs/3, pairs_values/2]).
:- use_module(r2_candidates).
:- use_module(r2_edits).
:- use_module(r2_effect_choice).
:- use_module(r2_revision).
:- use_module(r2_state).

:- set_prolog_flag(optimise, true).

/** <module> Keep an additive theory to a number of rules
*/

%!  capped(+Search, +Most, +Theory0, -Theory) is det.
%
%   Cut a theory of more than Most rules down, a few rules at a time, let
%   effects take up what they can, and then swap rules for better ones. The
%   products that hold for all rows count as a rule.

capped(Search0, Most, Theory0, Theory) :-
    SwapsARule = 3,
    MostSwaps = 20,                     % each costs a revision, and later ones gain little
    asked(Search0, worth_of_products, worth(_, ProductGain, Products)),
    rule_count(Theory0, Count),
    (   Count + sign(Products) > Most
    ->  places(Search0, Most, ProductGain, Theory0, Search, Places),
        shrunk(Search, Places, Theory0, Theory1),
        with_effects(Search, Theory1, Theory2),
        Swaps is min(SwapsARule*(Places - 1), MostSwaps),
        swapped(Search, Places, Swaps, Theory2, Theory3),
        effects_revised(Search, Theory3, Theory)
    ;   Theory = Theory0
    ).

% The products keep a place if they gain more than the rule that would have the last one.
places(Search0, Most, ProductGain, Theory, Search, Places) :-
    rated_rules(Search0, Theory, Ratings),
    maplist(rating_absolute_gain, Ratings, Gains),
    sort(0, @>=, Gains, Falling),
    rule_count(Theory, Count),
    length(Ratings, Revisable),
    Last is Most - (Count - Revisable),
    (   nth1(Last, Falling, Gain),
        ProductGain > Gain
    ->  Search = Search0,
        Places is Most - 1
    ;   without_root_products(Search0, Search),
        Places = Most
    ).

% The rules that stay take over the work of those that go. So few go at a time, and the last ones with a revision each.
shrunk(Search, Most, Theory0, Theory) :-
    ShareOfExcess = 6,
    LastOnes = 3,
    weakest_rules(Search, Weakest, Theory0, Theory1),
    rule_count(Theory1, Count),
    (   Count > Most
    ->  Batch is 1 + (Count - Most)//ShareOfExcess,
        first(Batch, Weakest, Gone, _),
        foldl(dropped(Search), Gone, Theory1, Theory2),
        (   Count - Batch =< Most + LastOnes
        ->  revised(Search, Theory2, Theory3)
        ;   Theory3 = Theory2
        ),
        shrunk(Search, Most, Theory3, Theory)
    ;   Theory = Theory1
    ).

% With few places, what counts is the error that a rule removes, whatever the noise on its rows.
weakest_rules(Search, Weakest, Theory0, Theory) :-
    trimmed(Search, Theory0, Theory),
    rated_rules(Search, Theory, Ratings),
    map_list_to_pairs(rating_absolute_gain, Ratings, Pairs),
    keysort(Pairs, Sorted),
    pairs_values(Sorted, ByGain),
    maplist(rating_rule, ByGain, Weakest).

swapped(Search, Most, Swaps, Theory0, Theory) :-
    Tried = 12,
    weakest_rules(Search, Weakest, Theory0, Theory1),
    (   Swaps > 0,
        all_candidates(Search, Theory1, Candidates),
        first(Tried, Candidates, Best, _),
        member(_-Candidate, Best),
        place_for(Candidate, Most, Theory1, Weakest, Replaced),
        candidate_conditions(Candidate, Conditions),
        search_condition_price(Search, Bar),
        edit(Search, Conditions, Replaced, Bar, Theory1, Theory2)
    ->  revised(Search, Theory2, Theory3),
        Fewer is Swaps - 1,
        swapped(Search, Most, Fewer, Theory3, Theory)
    ;   Theory = Theory1
    ).

% A candidate may take a free place, or that of the rule that it specialises, or of one of the two weakest.
place_for(_, Most, Theory, _, []) :-
    rule_count(Theory, Count),
    Count < Most.
place_for(Candidate, _, _, Weakest, [Id-Region]) :-
    candidate_region(Candidate, Region),
    memberchk(Id-Region, Weakest).
place_for(_, _, _, Weakest, [Rule]) :-
    first(2, Weakest, Spare, _),
    member(Rule, Spare).
