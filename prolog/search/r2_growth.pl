:- module(r2_growth,
          [ grown/4,                    % +Search, +MaxTerms, +Theory0, -Theory
            grown_at_top/3,             % +Search, +Theory0, -Theory
            outlined/3,                 % +Search, +Theory0, -Theory
            all_candidates/3            % +Search, +Theory, -Candidates
          ]).
:- use_module(library(apply), [convlist/3, foldl/4, maplist/3, maplist/5]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(lists), [append/2, append/3, selectchk/3]).
:- use_module(library(pairs), [pairs_values/2]).
:- use_module(r2_edits).
:- use_module(r2_prices).
:- use_module(r2_revision).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> Add rules to an additive theory

A new rule adds one cut to a region: the whole table, a rule, or what one
of a rule's cuts left out. Keeping to these, chance has few places to shine.

A candidate is Promise-candidate(Conditions, Region, Cut, Gain), where
Promise is the screened Gain less the price of the rule.

The searches avoid findall/3: its first call in an engine can cost more than
a small fit does.
*/

%!  grown(+Search, +MaxTerms, +Theory0, -Theory) is det.
%
%   Each round screens the most promising regions on an agenda, offers their
%   best specialisations one by one, and takes those that pay. Growth ends
%   after two rounds without a find.

grown(Search, MaxTerms, Theory0, Theory) :-
    regions(Search, Theory0, Regions),
    maplist(unvisited, Regions, Agenda),
    empty_assoc(Refused),
    Theory0 = theory(Rules, _),
    length(Rules, Given),
    rounds(growth(Search, Given, MaxTerms), 0, Agenda, Refused, Theory0, Theory).

unvisited(Region, 1000-Region).

rounds(growth(_, _, MaxTerms), Misses, _, _, Theory, Theory) :-
    Theory = theory(_, Terms),
    (   Misses >= 2
    ;   Terms >= MaxTerms
    ),
    !.
rounds(Growth, Misses0, Agenda0, Refused0, Theory0, Theory) :-
    Growth = growth(Search0, Given, _),
    repriced(growth, Given, Theory0, Search0, Search),
    Theory0 = theory(Rules0, _),
    length(Rules0, Count),
    Screened is 6 + Count//5,
    first(Screened, Agenda0, Due, Waiting),
    pairs_values(Due, Regions0),
    (   ( Count < 10 ; Misses0 > 0 )
    ->  first_rule_extended(Search, Theory0, Theory1),
        sort([[]|Regions0], Regions)
    ;   Theory1 = Theory0,
        Regions = Regions0
    ),
    candidates(Search, Regions, Refused0, Candidates, Revisits),
    Offered is 2*Screened,
    first(Offered, Candidates, Batch, _),
    foldl(considered(Search), Batch, round(Theory1, Refused0, 0, []), round(Theory2, Refused, _, Found)),
    Theory2 = theory(Rules2, _),
    convlist(found_rule(Rules2), Found, New),
    search_prices(Search, Prices),
    condition_price(Prices, Price),
    moved(Search, New, Price, Theory2, Theory3),
    append(Revisits, Waiting, Agenda1),
    foldl(opened(Search, Price), Found, Agenda1, Agenda2),
    sort(2, @<, Agenda2, Distinct),
    sort(1, @>=, Distinct, Agenda),
    (   Theory3 == Theory0
    ->  Misses is Misses0 + 1
    ;   Misses = 0
    ),
    rounds(Growth, Misses, Agenda, Refused, Theory3, Theory).

first_rule_extended(Search, Theory0, Theory) :-
    asked(Search, refresh, _),
    extended(Search, _-[], Theory0, Theory).

found_rule(Rules, found(Id, _, _), Id-Conditions) :-
    memberchk(Id-Conditions, Rules).

opened(Search, Price, found(_, Profit, candidate(Conditions, Region, Cut, _)), Agenda0, [Priority-Conditions|Agenda]) :-
    Priority is Profit + Price,
    search_language(Search, Language),
    (   remainder(Language, Region, Cut, Remainder)
    ->  Agenda = [Priority-Remainder|Agenda0]
    ;   Agenda = Agenda0
    ).

% A strong rule changes the residuals that screened the rest of its round, so they must come near its profit.
% A cut that does not pay at all is not offered again until its screened gain has changed.
considered(Search, Promise-Candidate, Round0, Round) :-
    Round0 = round(Theory0, Refused0, Best0, Found0),
    Candidate = candidate(Conditions, Region, Cut, Gain),
    Bar is Best0/10,
    search_prices(Search, Prices),
    condition_price(Prices, Price),
    (   Promise > Bar/2 - Price
    ->  offer(Search, Theory0, Conditions, [], Offer),
        (   accepted(Search, Offer, Bar, Id, Profit, Theory0, Theory)
        ->  Best is max(Best0, Profit),
            Round = round(Theory, Refused0, Best, [found(Id, Profit, Candidate)|Found0])
        ;   arg(1, Offer, Profit),
            ( Profit =< 0 ; Profit > Bar )
        ->  arg(1, Cut, Attribute),
            put_assoc(Region-Attribute, Refused0, Gain, Refused),
            Round = round(Theory0, Refused, Best0, Found0)
        ;   Round = Round0
        )
    ;   Round = Round0
    ).

%!  grown_at_top(+Search, +Theory0, -Theory) is det.
%
%   Add the best cut of the whole table as a rule, for as long as it pays
%   its price twice over.

grown_at_top(Search, Theory0, Theory) :-
    empty_assoc(Refused),
    candidates(Search, [[]], Refused, Candidates, _),
    search_prices(Search, Prices),
    condition_price(Prices, Price),
    (   Candidates = [Promise-candidate(Conditions, _, _, _)|_],
        Promise > Price,
        edit(Search, Conditions, [], Price, Theory0, Theory1)
    ->  grown_at_top(Search, Theory1, Theory)
    ;   Theory = Theory0
    ).

%!  outlined(+Search, +Theory0, -Theory) is semidet.
%
%   Add strong rules one at a time, and revise after each. At the outline's
%   high prices no term or rule can patch up a misplaced cut, so a table
%   that a few rules made gives those rules back. Fails if there turn out to
%   be many.

outlined(Search0, Theory0, Theory) :-
    repriced(outline, 0, Theory0, Search0, Search),
    outlined(Search, 12, Theory0, Theory).

outlined(Search, Steps, Theory0, Theory) :-
    Steps > 0,
    all_candidates(Search, Theory0, Candidates),
    Candidates = [Promise-_|_],
    Promise > 0,
    first(3, Candidates, Best, _),
    maplist(candidate_offer(Search, Theory0), Best, Offers),
    sort(1, @>=, Offers, [offer(_, Conditions, _, _, _, _)|_]),
    edit(Search, Conditions, [], 0, Theory0, Theory1),
    !,
    Theory0 = theory(Rules0, _),
    length(Rules0, Count),
    Count < 8,
    first_rule_extended(Search, Theory1, Theory2),
    Theory2 = theory(Rules, _),
    least_gain(Least),
    moved(Search, Rules, Least, Theory2, Theory3),
    simplified(Search, Theory3, Theory4),
    Fewer is Steps - 1,
    outlined(Search, Fewer, Theory4, Theory).
outlined(_, _, Theory, Theory).

candidate_offer(Search, Theory, _-candidate(Conditions, _, _, _), Offer) :-
    offer(Search, Theory, Conditions, [], Offer).

%!  all_candidates(+Search, +Theory, -Candidates) is det.
%
%   Candidates come from every region of Theory, most promising first.

all_candidates(Search, Theory, Candidates) :-
    regions(Search, Theory, Regions),
    empty_assoc(Refused),
    candidates(Search, [[]|Regions], Refused, Candidates, _).

% All but the whole table.
regions(Search, theory(Rules, _), Regions) :-
    search_language(Search, Language),
    foldl(rule_regions(Language), Rules, [], Unsorted),
    sort(Unsorted, [[]|Regions]).

rule_regions(Language, _-Conditions, Regions0, [Conditions|Regions]) :-
    foldl(flipped(Language, Conditions), Conditions, Regions0, Regions).

flipped(Language, Conditions, Cut, Regions0, Regions) :-
    selectchk(Cut, Conditions, Rest),
    with_remainder(Language, Rest, Cut, Regions0, Regions).

% Revisits has each region with the priority at which it goes back on the agenda.
candidates(Search, Regions, Refused, Candidates, Revisits) :-
    search_prices(Search, Prices),
    term_price(Prices, TermPrice),
    rule_price(Prices, [_], 1, Cheapest),
    Least is round(Cheapest/5),
    search_language(Search, Language),
    cuts_wanted(Language, 2, Most),
    asked(Search, cuts(Regions, Most, Least, TermPrice), Answers),
    maplist(region_candidates(Search, Refused), Regions, Answers, PerRegion, Revisits),
    append(PerRegion, Unsorted),
    sort(1, @>=, Unsorted, Candidates).

region_candidates(Search, Refused, Region, Cuts, Candidates, Priority-Region) :-
    traced(Search, screened(Region)),
    convlist(candidate(Search, Refused, Region), Cuts, Candidates),
    (   Candidates = [Promise-_|_]
    ->  Priority is Promise/2
    ;   Priority = -1000
    ).

% Where the better side of a cut is forbidden, the other side may do.
candidate(Search, Refused, Region, Gain-Cut, Promise-candidate(Conditions, Region, Cut, Gain)) :-
    arg(1, Cut, Attribute),
    \+ ( get_assoc(Region-Attribute, Refused, Before), Gain > Before/2, Gain < 1.3*Before ),
    search_language(Search, Language),
    (   specialisation(Language, Region, Cut, Conditions)
    ->  true
    ;   remainder(Language, Region, Cut, Conditions)
    ),
    search_prices(Search, Prices),
    rule_price(Prices, Conditions, 1, Price),
    Promise is Gain - Price.
