:- module(r2_state,
          [ new_search/3,               % :Evaluator, +Options, -Search
            repriced/5,                 % +Stage, +Given, +Theory, +Search0, -Search
            search_language/2,          % +Search, -Language
            search_table/2,             % +Search, -Table
            search_known/2,             % +Search, -Conjunctions
            search_min_rows/2,          % +Search, -Count
            search_prices/2,            % +Search, -Prices
            search_term_prices/2,       % +Search, -TermPrices
            search_rows/2,              % +Search, -Rows
            search_condition_price/2,   % +Search, -Price
            without_root_products/2,    % +Search0, -Search
            revisable/2,                % +Search, +Rule
            asked/3,                    % +Search, +Question, -Answer
            refreshed/1,                % +Search
            traced/2,                   % +Search, +Event
            make_theory/2,              % +Fields, -Theory
            theory_rules/2,             % +Theory, -Rules
            theory_effects/2,           % +Theory, -Columns
            set_effects_of_theory/3,    % +Columns, +Theory0, -Theory
            theory_terms/2,             % +Theory, -Count
            set_rules_of_theory/3,      % +Rules, +Theory0, -Theory
            set_terms_of_theory/3,      % +Count, +Theory0, -Theory
            rule_count/2,               % +Theory, -Count
            first/4                     % +Count, +List, -Front, -Back
          ]).
:- use_module(library(option), [option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module(r2_prices).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

:- meta_predicate new_search(2, +, -).

/** <module> What the additive search carries from step to step

A _search_ holds the evaluator, the settings and the present prices. A
_theory_ holds the rules, as Id-Conditions pairs with the newest first; the
columns that have a curve or a table; and the number of coefficients. The
coefficients themselves are the evaluator's. The questions that it answers
are listed in search/questions.py.
*/

:- record search(evaluator, language, table, known:list, min_rows:integer, trace:boolean, prices, term_prices).
:- record theory(rules:list, effects:list=[], terms:integer).

%!  new_search(:Evaluator, +Options, -Search) is det.
%
%   Options are those of language/2 and table_of/2, and
%
%     - min_rows(+Count)
%       The fewest rows that a rule may cover.
%     - known(+Conjunctions)
%       Rules that the theory must hold.
%     - trace(+Boolean)

new_search(Evaluator, Options, Search) :-
    MaxConditions = 4,                  % a rule with more can neither be read nor believed
    language([max_conditions(MaxConditions)|Options], Language),
    table_of(Options, Table),
    option(known(Known), Options, []),
    option(min_rows(MinRows), Options, 10),
    option(trace(Trace), Options, false),
    make_search([evaluator(Evaluator), language(Language), table(Table), known(Known), min_rows(MinRows), trace(Trace)],
                Unpriced),
    priced(growth, 0, 0, Unpriced, Search).

%!  repriced(+Stage, +Given, +Theory, +Search0, -Search) is det.
%
%   Search has the prices for Theory, which had Given rules before it grew.

repriced(Stage, Given, Theory, Search0, Search) :-
    rule_count(Theory, Count),
    Found is Count - Given,
    theory_terms(Theory, Terms),
    priced(Stage, Found, Terms, Search0, Search).

priced(Stage, Found, Terms, Search0, Search) :-
    search_table(Search0, Table),
    prices(Stage, Table, Found, Terms, Prices),
    term_prices(Prices, TermPrices),
    set_prices_of_search(Prices, Search0, Search1),
    set_term_prices_of_search(TermPrices, Search1, Search).

%!  without_root_products(+Search0, -Search) is det.
%
%   Until it is repriced, Search gives the first rule no products.

without_root_products(Search0, Search) :-
    search_term_prices(Search0, TermPrices0),
    banning_root_products(TermPrices0, TermPrices),
    set_term_prices_of_search(TermPrices, Search0, Search).

%!  search_rows(+Search, -Rows) is det.
%!  search_condition_price(+Search, -Price) is det.

search_rows(Search, Rows) :-
    search_table(Search, Table),
    table_rows(Table, Rows).

search_condition_price(Search, Price) :-
    search_prices(Search, Prices),
    condition_price(Prices, Price).

%!  revisable(+Search, +Rule) is semidet.
%
%   Rule has conditions, and the user did not ask for them.

revisable(Search, _-Conditions) :-
    search_known(Search, Known),
    \+ memberchk(Conditions, [[]|Known]).

%!  asked(+Search, +Question, -Answer) is det.
%!  refreshed(+Search) is det.
%!  traced(+Search, +Event) is det.

asked(Search, Question, Answer) :-
    search_evaluator(Search, Evaluator),
    call(Evaluator, Question, Answer0),
    Answer = Answer0.

refreshed(Search) :-
    asked(Search, refresh, _).

traced(Search, Event) :-
    (   search_trace(Search, true)
    ->  asked(Search, trace(Event), _)
    ;   true
    ).

%!  rule_count(+Theory, -Count) is det.

rule_count(Theory, Count) :-
    theory_rules(Theory, Rules),
    length(Rules, Count).

%!  first(+Count, +List, -Front, -Back) is det.
%
%   Front is the first Count elements of List, or all of it.

first(Count, [Element|List], [Element|Front], Back) :-
    Count > 0,
    !,
    Fewer is Count - 1,
    first(Fewer, List, Front, Back).
first(_, List, [], List).
