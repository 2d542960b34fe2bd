:- module(r2_additive,
          [ learn/3                     % :Evaluator, +Options, -Rules
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(library(lists), [last/2, member/2, nth1/3, reverse/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(r2_edits).
:- use_module(r2_growth).
:- use_module(r2_prices).
:- use_module(r2_revision).

:- set_prolog_flag(optimise, true).

:- meta_predicate learn(2, +, -).

/** <module> The search for rules that add up
*/

%!  learn(:Evaluator, +Options, -Rules) is det.
%
%   Rules has an Id-Conditions pair for each rule, oldest first. Options are
%   those of new_search/3, and
%
%     - max_terms(+Count)
%       Growth stops at this many coefficients.
%     - max_rules(+Count)
%     - second_look(+Boolean)
%       Whether a theory of a few strong rules is sought again from an
%       outline. The default is `true`.

learn(Evaluator, Options, Rules) :-
    new_search(Evaluator, Options, Search0),
    option(max_terms(MaxTerms), Options, 1000),
    first_theory(Search0, First),
    completed(Search0, revision, MaxTerms, First, Found),
    (   option(second_look(true), Options, true),
        few_strong_rules(Found)
    ->  second_look(Search0, MaxTerms, Found, Search-Robust)
    ;   Found = Search-Robust
    ),
    for_means(Search, Robust, Theory0),
    (   option(max_rules(Most), Options)
    ->  capped(Search, Most, Theory0, Theory)
    ;   Theory = Theory0
    ),
    Theory = theory(Newest, _),
    reverse(Newest, Rules).

completed(Search0, Stage, MaxTerms, Theory0, Search-Theory) :-
    asked(Search0, robust, _),
    grown(Search0, MaxTerms, Theory0, Theory1),
    Theory0 = theory(Rules0, _),
    length(Rules0, Given),
    repriced(Stage, Given, Theory1, Search0, Search),
    revised(Search, Theory1, Theory).

% Capped residuals hide a segment that differs only in its rare large values.
for_means(Search, Theory0, Theory) :-
    asked(Search, plain, _),
    grown_at_top(Search, Theory0, Theory).

% Next to nothing is left. Or one rule explains far more than is left, or much with no tail of weak rules behind it.
few_strong_rules(Search-theory([_, _|_], _)) :-
    asked(Search, error, Error),
    Error < 0.005,
    !.
few_strong_rules(Search-theory(Rules, Terms)) :-
    search_rows(Search, Rows),
    length(Rules, Count),
    Count =< min(60, Rows/20),
    rated_rules(Search, Rated, theory(Rules, Terms), _),
    last(Rated, rated(Best, _, _)),
    Best > Rows/2,
    (   Best > 5*Rows
    ->  true
    ;   Rows >= 200,
        \+ ( nth1(5, Rated, rated(Fifth, _, _)), Fifth < 50 )
    ).

second_look(Search0, MaxTerms, Search1-Theory1, Best) :-
    asked(Search1, error, Error1),
    asked(Search1, restart, _),
    first_theory(Search0, First),
    (   outlined(Search0, First, Outline),
        asked(Search0, error, OutlineError),
        OutlineError < 1.1*Error1,
        completed(Search0, leftovers, MaxTerms, Outline, Search2-Theory2),
        asked(Search2, error, Error2),
        cost(Search2, Theory1, Error1, Cost1),
        cost(Search2, Theory2, Error2, Cost2),
        Cost2 < Cost1
    ->  Best = Search2-Theory2
    ;   asked(Search1, resume, _),
        Best = Search1-Theory1
    ).

cost(Search, theory(Rules, Terms), Error, Cost) :-
    search_prices(Search, Prices),
    search_rows(Search, Rows),
    rule_price(Prices, [], Terms, ForTerms),
    foldl(plus_conditions(Prices), Rules, ForTerms, Price),
    Cost is 2*Rows*log(Error) + Price.

plus_conditions(Prices, _-Conditions, Price0, Price) :-
    rule_price(Prices, Conditions, 0, ForConditions),
    Price is Price0 + ForConditions.

%!  capped(+Search, +Most, +Theory0, -Theory) is det.
%
%   Cut a theory of more than Most rules down, a few rules at a time, and
%   then swap rules for better ones.

capped(Search, Most, Theory0, Theory) :-
    Theory0 = theory(Rules, _),
    length(Rules, Count),
    (   Count > Most
    ->  shrunk(Search, Most, Theory0, Theory1),
        Swaps is min(3*Most, 20),
        swapped(Search, Most, Swaps, Theory1, Theory)
    ;   Theory = Theory0
    ).

shrunk(Search, Most, Theory0, Theory) :-
    weakest_rules(Search, Weakest, Theory0, Theory1),
    Theory1 = theory(Rules, _),
    length(Rules, Count),
    (   Count > Most
    ->  Batch is 1 + (Count - Most)//6,
        first(Batch, Weakest, Gone, _),
        foldl(dropped(Search), Gone, Theory1, Theory2),
        (   Count - Batch =< Most + 3
        ->  revised(Search, Theory2, Theory3)
        ;   Theory3 = Theory2
        ),
        shrunk(Search, Most, Theory3, Theory)
    ;   Theory = Theory1
    ).

weakest_rules(Search, Weakest, Theory0, Theory) :-
    rated_rules(Search, Rated, Theory0, Theory),
    sort(2, @=<, Rated, ByLoss),
    maplist(arg(3), ByLoss, Weakest).

% A candidate may take a free place, or that of the rule that it specialises, or of one of the two weakest.
swapped(Search, Most, Swaps, Theory0, Theory) :-
    weakest_rules(Search, Weakest, Theory0, Theory1),
    (   Swaps > 0,
        all_candidates(Search, Theory1, Candidates),
        first(12, Candidates, Best, _),
        first(2, Weakest, Spare, _),
        search_prices(Search, Prices),
        condition_price(Prices, Bar),
        member(_-candidate(Conditions, Region, _, _), Best),
        (   Theory1 = theory(Rules, _),
            length(Rules, Count),
            Count < Most,
            Replaced = []
        ;   memberchk(Id-Region, Weakest),
            Replaced = [Id-Region]
        ;   member(Rule, Spare),
            Replaced = [Rule]
        ),
        edit(Search, Conditions, Replaced, Bar, Theory1, Theory2)
    ->  revised(Search, Theory2, Theory3),
        Fewer is Swaps - 1,
        swapped(Search, Most, Fewer, Theory3, Theory)
    ;   Theory = Theory1
    ).
