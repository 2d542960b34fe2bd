:- module(r2_additive,
          [ learn/3                     % :Evaluator, +Options, -Learned
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [reverse/2]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(r2_candidates).
:- use_module(r2_capping).
:- use_module(r2_edits).
:- use_module(r2_effect_choice).
:- use_module(r2_growth).
:- use_module(r2_outline).
:- use_module(r2_prices).
:- use_module(r2_revision).
:- use_module(r2_state).

:- set_prolog_flag(optimise, true).

:- meta_predicate learn(2, +, -).

/** <module> The search for rules that add up

The first rule has no conditions. It holds a baseline, and what each column
does by itself: a slope, a curve or a table of levels. The other rules are
the exceptions.
*/

%!  learn(:Evaluator, +Options, -Learned) is det.
%
%   Learned is learned(Rules, Effects, PointPrice). Rules has an Id-Conditions
%   pair for each rule, oldest first. Effects are the columns with a curve or
%   a table, each of whose points must be worth PointPrice to be printed.
%   Options are those of new_search/3, and max_rules(Count).

learn(Evaluator, Options, learned(Rules, Effects, PointPrice)) :-
    new_search(Evaluator, Options, Search0),
    first_theory(Search0, First),
    completed(Search0, revision, First, Search1-Theory1),
    (   option(in_committee(false), Options, false),
        has_few_strong_rules(Search1, Theory1)
    ->  second_look(Search0, Search1-Theory1, Search-Theory2)
    ;   Search-Theory2 = Search1-Theory1
    ),
    products_settled(Search, Theory2, Theory3),
    for_means(Search, Theory3, Theory4),
    (   option(max_rules(Most), Options)
    ->  capped(Search, Most, Theory4, Theory)
    ;   Theory = Theory4
    ),
    theory_rules(Theory, Newest),
    reverse(Newest, Rules),
    theory_effects(Theory, Effects),
    search_prices(Search, Prices),
    point_price(Prices, PointPrice).

% Effects first, then exceptions, and then each in the light of the other. Search has the prices of Stage.
completed(Search0, Stage, Theory0, Search-Theory) :-
    asked(Search0, use_loss(huber), _),
    main_regions(Search0, Seeds),
    with_effects(Search0, Theory0, Theory1),
    grown(Search0, Seeds, Theory1, Grown),
    with_steps(Search0, Grown, Theory2),
    rule_count(Theory0, Given),
    repriced(Stage, Given, Theory2, Search0, Search),
    effects_revised(Search, Theory2, Theory3),
    with_effects(Search, Theory3, Theory4),
    revised(Search, Theory4, Theory).

% Products that hold for all rows are no effect of one column. They will be a rule of their own, so must pay for one.
products_settled(Search, Theory0, Theory) :-
    asked(Search, worth_of_products, worth(Gain, _, Terms)),
    search_prices(Search, Prices),
    rule_price(Prices, [_], Terms, Price),
    (   Terms > 0,
        Gain < Price
    ->  without_root_products(Search, Stricter),
        trimmed(Stricter, Theory0, Theory)
    ;   Theory = Theory0
    ).

% Capped residuals hide a segment that differs only in its rare large values.
for_means(Search, Theory0, Theory) :-
    asked(Search, use_loss(squared_error), _),
    with_effects(Search, Theory0, Theory1),
    grown_at_top(Search, Theory1, Theory2),
    effects_revised(Search, Theory2, Theory).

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
        is_cheaper(Search2, Theory2-Error2, Theory1-Error1)
    ->  Best = Search2-Theory2
    ;   asked(Search1, resume, _),
        Best = Search1-Theory1
    ).

error(Search, Error) :-
    asked(Search, refreshed(error), Error).

% Saving terms is no reason for more rules, or a bend would be written as a rule with a jump.
% An exact fit is another matter, since none of its jumps is there by chance.
is_cheaper(Search, Theory2-Error2, Theory1-Error1) :-
    rule_count(Theory1, Count1),
    rule_count(Theory2, Count2),
    (   Count2 > Count1,
        \+ is_next_to_nothing(Error2)
    ->  Terms1 = 0,
        Terms2 = 0
    ;   theory_terms(Theory1, Terms1),
        theory_terms(Theory2, Terms2)
    ),
    cost(Search, Theory1, Terms1, Error1, Cost1),
    cost(Search, Theory2, Terms2, Error2, Cost2),
    Cost2 < Cost1.

% Twice the negative log-likelihood, which is in the units of a gain, plus the theory's price.
cost(Search, Theory, Terms, Error, Cost) :-
    search_prices(Search, Prices),
    rule_price(Prices, [], Terms, ForTerms),
    theory_rules(Theory, Rules),
    foldl(plus_conditions(Prices), Rules, ForTerms, Price),
    search_rows(Search, Rows),
    Cost is 2*Rows*log(Error) + Price.

plus_conditions(Prices, _-Conditions, Price0, Price) :-
    rule_price(Prices, Conditions, 0, ForConditions),
    Price is Price0 + ForConditions.
