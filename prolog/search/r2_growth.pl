:- module(r2_growth,
          [ grown/4,                    % +Search, +Seeds, +Theory0, -Theory
            grown_at_top/3              % +Search, +Theory0, -Theory
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module(r2_candidates).
:- use_module(r2_edits).
:- use_module(r2_prices).
:- use_module(r2_revision).
:- use_module(r2_state).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> Add rules to an additive theory

Growth is a best-first search. Regions wait on an _agenda_ of Priority-Region
pairs. Each round screens the first few, offers their best cuts one by one,
and takes those that pay. A new rule, and what its cut left out, join the
agenda.

The searches avoid findall/3: its first call in an engine can cost more than
a small fit does.
*/

% Given is the number of rules before the growth. Misses is how many rounds in a row have changed nothing.
:- record growth(given, misses, agenda, refusals).

% Best is the highest profit of the round so far. Finds has a find/3 for each rule that it took.
:- record round(theory, refusals, best, finds).
:- record find(id, profit, candidate).

%!  grown(+Search, +Seeds, +Theory0, -Theory) is det.
%
%   Add rules until two rounds in a row find nothing, or the theory is full.
%   Seeds are regions to screen besides those of Theory0.

grown(Search, Seeds, Theory0, Theory) :-
    regions(Search, Theory0, Own),
    append(Own, Seeds, Regions),
    maplist(unvisited, Regions, Agenda),
    no_refusals(Refusals),
    rule_count(Theory0, Given),
    rounds(Search, growth(Given, 0, Agenda, Refusals), Theory0, Theory).

unvisited(Region, 1000-Region).

rounds(Search0, Growth0, Theory0, Theory) :-
    (   is_grown(Search0, Growth0, Theory0)
    ->  Theory = Theory0
    ;   growth_given(Growth0, Given),
        repriced(growth, Given, Theory0, Search0, Search),
        one_round(Search, Growth0, Growth, Theory0, Theory1),
        rounds(Search0, Growth, Theory1, Theory)
    ).

is_grown(_, Growth, _) :-
    MostMisses = 2,                     % the second looks at the whole table again, and at other slopes
    growth_misses(Growth, Misses),
    Misses >= MostMisses.
is_grown(Search, _, Theory) :-
    MostTerms = 1200,                   % a trial's time grows with their square
    RowsATerm = 3,
    search_rows(Search, Rows),
    theory_terms(Theory, Terms),
    Terms >= min(MostTerms, Rows//RowsATerm).

one_round(Search, growth(Given, Misses0, Agenda0, Refusals0), growth(Given, Misses, Agenda, Refusals), Theory0, Theory) :-
    round_width(Theory0, Width),
    first(Width, Agenda0, Due, Waiting),
    pairs_values(Due, DueRegions),
    with_whole_table(Search, Misses0, DueRegions, Regions, Theory0, Theory1),
    candidates(Search, Regions, Refusals0, Candidates, Revisits),
    Offered is 2*Width,
    first(Offered, Candidates, Batch, _),
    foldl(considered(Search), Batch, round(Theory1, Refusals0, 0, []), round(Theory2, Refusals, _, Finds)),
    thresholds_moved(Search, Finds, Theory2, Theory),
    append(Revisits, Waiting, Agenda1),
    foldl(opened(Search), Finds, Agenda1, Agenda2),
    by_priority(Agenda2, Agenda),
    (   Theory == Theory0
    ->  Misses is Misses0 + 1
    ;   Misses = 0
    ).

% How many regions a round screens. One more rule changes little in a long theory, so its rounds can take more.
round_width(Theory, Width) :-
    Narrowest = 6,
    RulesARegion = 5,
    rule_count(Theory, Count),
    Width is Narrowest + Count//RulesARegion.

% The whole table is the dearest region to screen. It is looked at while the theory is short, and after a miss.
with_whole_table(Search, Misses, Regions0, Regions, Theory0, Theory) :-
    ShortTheory = 10,
    rule_count(Theory0, Count),
    (   ( Count < ShortTheory ; Misses > 0 )
    ->  root_extended(Search, Theory0, Theory),
        sort([[]|Regions0], Regions)
    ;   Theory = Theory0,
        Regions = Regions0
    ).

% A strong rule changes the residuals that screened the rest of its round, so they must come near its profit.
considered(Search, Promise-Candidate, Round0, Round) :-
    NearBest = 0.1,
    round_best(Round0, Best),
    Bar is NearBest*Best,
    search_condition_price(Search, Price),
    (   Promise + Price > Bar/2         % screening may see only half of a gain
    ->  offered(Search, Candidate, Bar, Round0, Round)
    ;   Round = Round0
    ).

% A candidate that fell short only of this round's bar is not refused: a later round may take it.
offered(Search, Candidate, Bar, round(Theory0, Refusals0, Best0, Finds), Round) :-
    candidate_conditions(Candidate, Conditions),
    offer(Search, Theory0, Conditions, [], Offer),
    offer_profit(Offer, Offered),
    (   accepted(Search, Offer, Bar, Id, Profit, Theory0, Theory)
    ->  Best is max(Best0, Profit),
        Round = round(Theory, Refusals0, Best, [find(Id, Profit, Candidate)|Finds])
    ;   Offered > 0,
        Offered =< Bar
    ->  Round = round(Theory0, Refusals0, Best0, Finds)
    ;   refused(Candidate, Refusals0, Refusals),
        Round = round(Theory0, Refusals, Best0, Finds)
    ).

% Screening cuts between bins, so the new rules' thresholds may lie better nearby.
thresholds_moved(Search, Finds, Theory0, Theory) :-
    theory_rules(Theory0, Rules),
    convlist(found_rule(Rules), Finds, New),
    search_condition_price(Search, Price),
    moved(Search, New, Price, Theory0, Theory).

found_rule(Rules, Find, Id-Conditions) :-
    find_id(Find, Id),
    memberchk(Id-Conditions, Rules).

% Where a cut has gained much, another may too, on either side.
opened(Search, Find, Agenda0, [Priority-Conditions|Agenda]) :-
    find_profit(Find, Profit),
    search_condition_price(Search, Price),
    Priority is Profit + Price,
    find_candidate(Find, Candidate),
    candidate_conditions(Candidate, Conditions),
    candidate_region(Candidate, Region),
    candidate_cut(Candidate, Cut),
    search_language(Search, Language),
    (   remainder(Language, Region, Cut, Remainder)
    ->  Agenda = [Priority-Remainder|Agenda0]
    ;   Agenda = Agenda0
    ).

% Of a region that stands twice, the first place counts.
by_priority(Agenda0, Agenda) :-
    sort(2, @<, Agenda0, Distinct),
    sort(1, @>=, Distinct, Agenda).

%!  grown_at_top(+Search, +Theory0, -Theory) is det.
%
%   Add the best cut of the whole table as a rule, for as long as it pays
%   its price twice over.

grown_at_top(Search, Theory0, Theory) :-
    no_refusals(Refusals),
    candidates(Search, [[]], Refusals, Candidates, _),
    search_condition_price(Search, Price),
    (   Candidates = [Promise-Candidate|_],
        Promise > Price,
        candidate_conditions(Candidate, Conditions),
        edit(Search, Conditions, [], Price, Theory0, Theory1)
    ->  grown_at_top(Search, Theory1, Theory)
    ;   Theory = Theory0
    ).
