:- module(r2_additive,
          [ learn/3                     % :Evaluator, +Options, -Rules
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3, maplist/5]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/2, append/3, last/2, member/2, reverse/2, selectchk/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(r2_edits).
:- use_module(r2_revision).
:- use_module(r2_specialise).

:- set_prolog_flag(optimise, true).

:- meta_predicate learn(2, +, -).

/** <module> The search for rules that add up

Each round screens a few regions for cuts, offers the best specialisations
to the theory one by one, and takes those that pay. The regions are the
whole table, the rules found so far, and what their last cuts left out. They
wait on an agenda, the most promising first.

A candidate is Promise-candidate(Conditions, Region, Cut, Gain), where
Promise is the screened Gain less the price of the rule.
*/

%!  learn(:Evaluator, +Options, -Rules) is det.
%
%   Rules has an Id-Conditions pair for each rule, oldest first.

learn(Evaluator, Options, Rules) :-
    new_search(Evaluator, Options, Search0),
    first_theory(Search0, Theory0),
    empty_assoc(Refused),
    option(careful(Steps), Options),
    outlined(Search0, Steps, Theory0, Theory01),
    asked(Search0, robust, _),
    regions(Search0, Theory01, Regions), maplist(unrated, Regions, Agenda),
    grown(Search0, 0, Agenda, Refused, Theory01, Theory1),
    repriced(Search0, Theory1, Search),
    revised(Search, Theory1, Theory2),
    capped(Search, Theory2, theory(Newest, _)),
    reverse(Newest, Rules).

unrated(R, 1000-R).

regions(Search, theory(Rules, _), Regions) :-
    search_language(Search, Language),
    foldl(rule_regions(Language), Rules, [], Regions0),
    sort(Regions0, [[]|Regions]).

rule_regions(Language, _-Conditions, Regions0, [Conditions|Regions]) :-
    foldl(flipped(Language, Conditions), Conditions, Regions0, Regions).

flipped(Language, Conditions, Cut, Regions0, Regions) :-
    selectchk(Cut, Conditions, Rest),
    ( remainder(Language, Rest, Cut, Region) -> Regions = [Region|Regions0] ; Regions = Regions0 ).

outlined(Search0, Steps, Theory0, Theory) :-
    Steps > 0,
    outline_priced(Search0, Search),
    search_options(Search, O), option(theta(Theta), O), option(rows(Rows), O), option(tries(Tries), O),
    regions(Search, Theory0, Regions),
    empty_assoc(Refused),
    candidates(Search, [[]|Regions], Refused, Candidates0, _),
    Candidates0 = [Promise-_|_],
    Promise > Theta*Rows, 
    look_ahead(Search, Refused, Candidates0, Candidates),
    first(Tries, Candidates, Best, _),
    maplist(rated_offer(Search, Theory0), Best, Offers),
    sort(1, @>=, Offers, [offer(_, Conditions, _, _, _, _)|_]),
    edit(Search, Conditions, [], 0, Theory0, Theory1),
    !,
    Theory1 = theory(Rules1, _), last(Rules1, Root),
    asked(Search, refresh, _),
    extended(Search, Root, Theory1, Theory2),
    Theory2 = theory(Rules2, _),
    moved(Search, Rules2, 4, Theory2, Theory3),
    simplified(Search, Theory3, Theory4),
    Fewer is Steps - 1,
    outlined(Search, Fewer, Theory4, Theory).
outlined(_, _, Theory, Theory).

rated_offer(Search, Theory, _-candidate(Conditions, _, _, _), Offer) :-
    offer(Search, Theory, Conditions, [], Offer).

% Misses counts the last rounds that found nothing.
grown(Search, Misses, _, _, Theory, Theory) :-
    search_options(Search, Options),
    option(max_terms(Most), Options), option(patience(Pat), Options),
    Theory = theory(_, Terms),
    (   Misses >= Pat
    ;   Terms >= Most
    ),
    !.
grown(Search0, Misses0, Agenda0, Refused0, Theory0, Theory) :-
    repriced(Search0, Theory0, Search),
    Theory0 = theory(Rules0, _),
    length(Rules0, Count),
    search_options(Search, O), option(regions(R), O), option(batch(B), O), option(boost(Bo), O),
    Screened is round(R*(1 + Count/Bo)),
    Offered is round(B*(1 + Count/Bo)),
    last(Rules0, Root),
    asked(Search, refresh, _),
    extended(Search, Root, Theory0, Theory1),
    first(Screened, Agenda0, Due, Waiting),
    pairs_values(Due, Regions),
    candidates(Search, [[]|Regions], Refused0, Candidates, [_|Revisits]),
    first(Offered, Candidates, Batch, _),
    foldl(considered(Search), Batch, round(Theory1, Refused0, 0, []), round(Theory2, Refused, _, Found)),
    Theory2 = theory(Rules2, _),
    convlist(found_rule(Rules2), Found, New),
    condition_price(Search, Price),
    moved(Search, New, Price, Theory2, Theory3),
    next_agenda(Search, Found, Revisits, Waiting, Agenda),
    (   Theory3 == Theory0
    ->  Misses is Misses0 + 1
    ;   Misses = 0
    ),
    grown(Search, Misses, Agenda, Refused, Theory3, Theory).

found_rule(Rules, found(Id, _, _), Id-Conditions) :-
    memberchk(Id-Conditions, Rules).

candidate_conditions(_-candidate(Conditions, _, _, _), Conditions).

look_ahead(Search, Refused, Candidates0, Candidates) :-
    search_options(Search, O), option(beam(Beam), O), search_language(Search, L),
    (   Beam > 0
    ->  first(Beam, Candidates0, Best, _),
        foldl(both(L), Best, [], Regions),
        candidates(Search, Regions, Refused, Deeper, _),
        append(Candidates0, Deeper, All),
        sort(1, @>=, All, Candidates)
    ;   Candidates = Candidates0
    ).
both(L, _-candidate(C, R, Cut, _), Rs0, [C|Rs]) :- ( remainder(L, R, Cut, O) -> Rs = [O|Rs0] ; Rs = Rs0 ).

%!  candidates(+Search, +Regions, +Refused, -Candidates, -Revisits) is det.
%
%   Candidates specialise Regions, most promising first. Revisits has each
%   region with the priority at which it goes back on the agenda.

candidates(Search, Regions, Refused, Candidates, Revisits) :-
    search_options(Search, Options),
    option(width(Width), Options), option(promise(Pr), Options),
    term_price(Search, TermPrice),
    rule_price(Search, [_], 1, Cheapest),
    Least is round(Pr*Cheapest),
    asked(Search, cuts(Regions, Width, Least, TermPrice), Answers),
    maplist(region_candidates(Search, Refused), Regions, Answers, PerRegion, Revisits),
    append(PerRegion, Unsorted),
    sort(1, @>=, Unsorted, Candidates).

region_candidates(Search, Refused, Region, Cuts, Candidates, Priority-Region) :-
    traced(Search, screened(Region)),
    cut_candidates(Cuts, Search, Refused, Region, Candidates),
    (   Candidates = [Promise-_|_]
    ->  Priority is Promise/2
    ;   Priority = -1000
    ).

cut_candidates([], _, _, _, []).
cut_candidates([Gain-Cut|Cuts], Search, Refused, Region, Candidates0) :-
    search_language(Search, Language),
    arg(1, Cut, Attribute),
    (   \+ ( get_assoc(Region-Attribute, Refused, Before), Gain < 1.3*Before, Gain > Before/2 ),
        specialisation(Language, Region, Cut, Conditions)
    ->  rule_price(Search, Conditions, 1, Price),
        Promise is Gain - Price,
        Candidates0 = [Promise-candidate(Conditions, Region, Cut, Gain)|Candidates]
    ;   Candidates0 = Candidates
    ),
    cut_candidates(Cuts, Search, Refused, Region, Candidates).

% The residuals that screened a candidate are stale once a strong rule joins, so the rest of the
% round must come close to that rule's profit. A cut that fails outright is not offered again
% until it promises clearly more.
considered(Search, Promise-Candidate, round(Theory0, Refused0, Best0, Found0), Round) :-
    Candidate = candidate(Conditions, Region, Cut, Gain),
    search_options(Search, O), option(share(Share), O),
    Bar is Share*Best0,
    condition_price(Search, Price),
    (   Promise > Bar/2 - Price
    ->  offer(Search, Theory0, Conditions, [], Offer),
        (   accepted(Search, Offer, Bar, Id, Profit, Theory0, Theory)
        ->  Best is max(Best0, Profit),
            Round = round(Theory, Refused0, Best, [found(Id, Profit, Candidate)|Found0])
        ;   arg(1, Offer, Profit),
            \+ ( Profit > 0, Profit =< Bar )
        ->  arg(1, Cut, Attribute),
            put_assoc(Region-Attribute, Refused0, Gain, Refused),
            Round = round(Theory0, Refused, Best0, Found0)
        ;   Round = round(Theory0, Refused0, Best0, Found0)
        )
    ;   Round = round(Theory0, Refused0, Best0, Found0)
    ).

next_agenda(Search, Found, Revisits, Waiting, Agenda) :-
    append(Revisits, Waiting, Known),
    foldl(opened(Search), Found, Known, All),
    sort(2, @<, All, Distinct),
    sort(1, @>=, Distinct, Agenda).

opened(Search, found(_, Profit, candidate(Conditions, Region, Cut, _)), Agenda0, [Priority-Conditions|Agenda]) :-
    condition_price(Search, Price),
    Priority is Profit + Price,
    search_language(Search, Language),
    (   remainder(Language, Region, Cut, Remainder)
    ->  Agenda = [Priority-Remainder|Agenda0]
    ;   Agenda = Agenda0
    ).

capped(_, T, T).
