:- module(r2_candidates,
          [ regions/3,                  % +Search, +Theory, -Regions
            main_regions/2,             % +Search, -Regions
            candidates/5,               % +Search, +Regions, +Refusals, -Candidates, -Revisits
            all_candidates/3,           % +Search, +Theory, -Candidates
            candidate_conditions/2,     % +Candidate, -Conditions
            candidate_region/2,         % +Candidate, -Region
            candidate_cut/2,            % +Candidate, -Cut
            no_refusals/1,              % -Refusals
            refused/3                   % +Candidate, +Refusals0, -Refusals
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/5]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/2, selectchk/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module(r2_prices).
:- use_module(r2_state).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> The rules that an additive theory might add next

A new rule adds one cut to a _region_: the whole table, a rule, or what one
of a rule's cuts left out. A search that keeps to these tries few rules, and
so finds few that look good by chance.

Candidates come as Promise-Candidate pairs, where Promise is the roughly
screened gain less the price of the rule.
*/

:- record candidate(conditions, region, cut, gain).

%!  regions(+Search, +Theory, -Regions) is det.
%
%   All of the theory's regions but the whole table.

regions(Search, Theory, Regions) :-
    search_language(Search, Language),
    theory_rules(Theory, Rules),
    foldl(rule_regions(Language), Rules, [], Unsorted),
    sort(Unsorted, [[]|Regions]).

rule_regions(Language, _-Conditions, Regions0, [Conditions|Regions]) :-
    foldl(flipped(Language, Conditions), Conditions, Regions0, Regions).

flipped(Language, Conditions, Cut, Regions0, Regions) :-
    selectchk(Cut, Conditions, Rest),
    with_remainder(Language, Rest, Cut, Regions0, Regions).

%!  main_regions(+Search, -Regions) is det.
%
%   Both sides of the best few cuts of the whole table. Effects are about to
%   explain what those cuts show, but their sides may differ in other ways.

main_regions(Search, Regions) :-
    Most = 3,
    search_condition_price(Search, Least),
    search_term_prices(Search, TermPrices),
    asked(Search, refreshed(cuts([[]], Most, Least, TermPrices)), [Cuts]),
    search_language(Search, Language),
    foldl(with_sides(Language), Cuts, [], Regions).

with_sides(Language, _-Cut, Regions0, Regions) :-
    with_remainder(Language, [], Cut, Regions0, Regions1),
    (   specialisation(Language, [], Cut, Side)
    ->  Regions = [Side|Regions1]
    ;   Regions = Regions1
    ).

%!  all_candidates(+Search, +Theory, -Candidates) is det.
%
%   Candidates come from every region of Theory, most promising first.

all_candidates(Search, Theory, Candidates) :-
    regions(Search, Theory, Regions),
    no_refusals(Refusals),
    candidates(Search, [[]|Regions], Refusals, Candidates, _).

%!  candidates(+Search, +Regions, +Refusals, -Candidates, -Revisits) is det.
%
%   Candidates come from Regions, most promising first. Revisits has a
%   Priority-Region pair for each region: how soon it is worth another look.

candidates(Search, Regions, Refusals, Candidates, Revisits) :-
    CutsARegion = 2,
    WorthALook = 0.2,                   % of the cheapest rule's price, since screening can understate a gain
    search_prices(Search, Prices),
    rule_price(Prices, [_], 1, Cheapest),
    Least is round(WorthALook*Cheapest),
    search_language(Search, Language),
    cuts_wanted(Language, CutsARegion, Most),
    search_term_prices(Search, TermPrices),
    asked(Search, refreshed(cuts(Regions, Most, Least, TermPrices)), Answers),
    maplist(region_candidates(Search, Refusals), Regions, Answers, PerRegion, Revisits),
    append(PerRegion, Unsorted),
    sort(1, @>=, Unsorted, Candidates).

% A region's best cut is about to be taken, and its next will promise less.
region_candidates(Search, Refusals, Region, Cuts, Candidates, Priority-Region) :-
    traced(Search, screened(Region)),
    convlist(candidate(Search, Refusals, Region), Cuts, Candidates),
    (   Candidates = [Promise-_|_]
    ->  Priority is Promise/2
    ;   Priority = -1000
    ).

% Where the better side of a cut is forbidden, the other side may do.
candidate(Search, Refusals, Region, Gain-Cut, Promise-candidate(Conditions, Region, Cut, Gain)) :-
    \+ still_refused(Refusals, Region, Cut, Gain),
    search_language(Search, Language),
    (   specialisation(Language, Region, Cut, Conditions)
    ->  true
    ;   remainder(Language, Region, Cut, Conditions)
    ),
    search_prices(Search, Prices),
    rule_price(Prices, Conditions, 1, Price),
    Promise is Gain - Price.

%!  no_refusals(-Refusals) is det.
%!  refused(+Candidate, +Refusals0, -Refusals) is det.
%
%   A refused candidate's column is not cut again in its region until its
%   screened gain has clearly changed.

no_refusals(Refusals) :-
    empty_assoc(Refusals).

refused(candidate(_, Region, Cut, Gain), Refusals0, Refusals) :-
    arg(1, Cut, Attribute),
    put_assoc(Region-Attribute, Refusals0, Gain, Refusals).

still_refused(Refusals, Region, Cut, Gain) :-
    ClearFall = 0.5,
    ClearRise = 1.3,
    arg(1, Cut, Attribute),
    get_assoc(Region-Attribute, Refusals, Before),
    Gain > ClearFall*Before,
    Gain < ClearRise*Before.
