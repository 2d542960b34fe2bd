:- module(r2_additive,
          [ learn/3                     % :Evaluator, +Options, -Rules
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [reverse/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(r2_capping).
:- use_module(r2_edits).
:- use_module(r2_growth).
:- use_module(r2_outline).
:- use_module(r2_prices).
:- use_module(r2_revision).
:- use_module(r2_state).

:- set_prolog_flag(optimise, true).

:- meta_predicate learn(2, +, -).

/** <module> The search for rules that add up
*/

%!  learn(:Evaluator, +Options, -Rules) is det.
%
%   Rules has an Id-Conditions pair for each rule, oldest first. Options are
%   those of new_search/3, and max_rules(Count).

learn(Evaluator, Options, Rules) :-
    new_search(Evaluator, Options, Search0),
    first_theory(Search0, First),
    completed(Search0, revision, First, Search1-Theory1),
    (   option(in_committee(false), Options, false),
        has_few_strong_rules(Search1, Theory1)
    ->  second_look(Search0, Search1-Theory1, Search-Theory2)
    ;   Search-Theory2 = Search1-Theory1
    ),
    for_means(Search, Theory2, Theory3),
    (   option(max_rules(Most), Options)
    ->  capped(Search, Most, Theory3, Theory)
    ;   Theory = Theory3
    ),
    theory_rules(Theory, Newest),
    reverse(Newest, Rules).

% Grow and revise. Search has the prices of the revision's Stage.
completed(Search0, Stage, Theory0, Search-Theory) :-
    asked(Search0, use_loss(huber), _),
    grown(Search0, Theory0, Theory1),
    rule_count(Theory0, Given),
    repriced(Stage, Given, Theory1, Search0, Search),
    revised(Search, Theory1, Theory).

% Capped residuals hide a segment that differs only in its rare large values.
for_means(Search, Theory0, Theory) :-
    asked(Search, use_loss(squared_error), _),
    grown_at_top(Search, Theory0, Theory).

% Search again from an outline, and keep the cheaper theory. An outline that is clearly worse is not completed.
second_look(Search0, Search1-Theory1, Best) :-
    ClearlyWorse = 1.1,
    error(Search1, Error1),
    asked(Search1, restart, _),
    first_theory(Search0, First),
    (   outlined(Search0, First, Outline),
        error(Search0, OutlineError),
        OutlineError < ClearlyWorse*Error1,
        completed(Search0, leftovers, Outline, Search2-Theory2),
        error(Search2, Error2),
        cost(Search2, Theory1, Error1, Cost1),
        cost(Search2, Theory2, Error2, Cost2),
        Cost2 < Cost1
    ->  Best = Search2-Theory2
    ;   asked(Search1, resume, _),
        Best = Search1-Theory1
    ).

error(Search, Error) :-
    refreshed(Search),
    asked(Search, error, Error).

% Twice the negative log-likelihood, which is in the units of a gain, plus the theory's price.
cost(Search, Theory, Error, Cost) :-
    search_prices(Search, Prices),
    theory_terms(Theory, Terms),
    rule_price(Prices, [], Terms, ForTerms),
    theory_rules(Theory, Rules),
    foldl(plus_conditions(Prices), Rules, ForTerms, Price),
    search_rows(Search, Rows),
    Cost is 2*Rows*log(Error) + Price.

plus_conditions(Prices, _-Conditions, Price0, Price) :-
    rule_price(Prices, Conditions, 0, ForConditions),
    Price is Price0 + ForConditions.
