:- module(r2_edits,
          [ new_search/3,               % :Evaluator, +Options, -Search
            repriced/5,                 % +Stage, +Given, +Theory, +Search0, -Search
            search_language/2,          % +Search, -Language
            search_prices/2,            % +Search, -Prices
            search_rows/2,              % +Search, -Rows
            revisable/2,                % +Search, +Rule
            asked/3,                    % +Search, +Question, -Answer
            traced/2,                   % +Search, +Event
            first_theory/2,             % +Search, -Theory
            offer/5,                    % +Search, +Theory, +Conditions, +Replaced, -Offer
            accepted/7,                 % +Search, +Offer, +Bar, -Id, -Profit, +Theory0, -Theory
            edit/6,                     % +Search, +Conditions, +Replaced, +Bar, +Theory0, -Theory
            dropped/4                   % +Search, +Rule, +Theory0, -Theory
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [selectchk/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(r2_prices).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

:- meta_predicate new_search(2, +, -).

/** <module> Edits to an additive theory

A theory is theory(Rules, Terms): Id-Conditions pairs, newest first, and the
number of coefficients. The evaluator holds the coefficients, and is told of
each edit. It answers these questions, where a gain is a fall in the error
in units of noise variance:

  - start(TermPrice): Id-Terms of the rule without conditions, now fitted.
  - cuts(Regions, Most, Least, TermPrice): for each region, a list of its
    best Gain-Cut pairs, roughly rated.
  - trial(Conditions, Extended, Replaced, TermPrice): rated(Gain, Terms,
    Rows, Twin) for a new rule, or for more terms in the rule Extended, in
    place of the rules Replaced. Terms is the change in their number. Twin
    is a rule that covers nearly the same rows, or `none`.
  - adopt: the Id of the rule of the last trial, now in the theory.
  - drop(Ids)
  - trim(TermPrice): how many terms are left once the useless ones are gone.
  - worth(Ids): worth(Loss, AbsoluteLoss, Terms) for each.
  - moves(Ids, Least, GiveUp): move(Id, Old, New) and drop(Id, Old) terms
    for conditions that would lie better elsewhere, or hardly matter.
  - refresh: bring the residuals up to date.
  - robust: from now on, cap large residuals.
  - plain: from now on, fit by least squares.
  - error: the mean absolute residual.
  - restart: set the theory aside, and have none. resume: go back to it.
  - trace(Event)
*/

%!  new_search(:Evaluator, +Options, -Search) is det.
%
%   Options are those of language/2, and
%
%     - rows(+Count), columns(+Count)
%     - min_rows(+Count)
%       The fewest rows that a rule may cover.
%     - known(+Conjunctions)
%       Rules that the theory must hold.
%     - discount(+Factor)
%       For all prices.
%     - trace(+Boolean)

new_search(Evaluator, Options, search(Evaluator, Language, Table, Known, MinRows, Trace, Prices)) :-
    language(Options, Language),
    option(rows(Rows), Options),
    option(columns(Columns), Options),
    option(discount(Discount), Options, 1),
    option(known(Known), Options, []),
    option(min_rows(MinRows), Options, 10),
    option(trace(Trace), Options, false),
    Table = table(Rows, Columns, Discount),
    prices(growth, Table, 0, 0, Prices).

%!  repriced(+Stage, +Given, +Theory, +Search0, -Search) is det.
%
%   Search has the prices for Theory, which had Given rules before it grew.

repriced(Stage, Given, theory(Rules, Terms), search(Evaluator, Language, Table, Known, MinRows, Trace, _),
         search(Evaluator, Language, Table, Known, MinRows, Trace, Prices)) :-
    length(Rules, Count),
    Found is Count - Given,
    prices(Stage, Table, Found, Terms, Prices).

%!  search_language(+Search, -Language) is det.
%!  search_prices(+Search, -Prices) is det.
%!  search_rows(+Search, -Rows) is det.

search_language(search(_, Language, _, _, _, _, _), Language).
search_prices(search(_, _, _, _, _, _, Prices), Prices).
search_rows(search(_, _, table(Rows, _, _), _, _, _, _), Rows).

%!  revisable(+Search, +Rule) is semidet.
%
%   Rule has conditions, and the user did not ask for them.

revisable(search(_, _, _, Known, _, _, _), _-Conditions) :-
    \+ memberchk(Conditions, [[]|Known]).

%!  asked(+Search, +Question, -Answer) is det.
%!  traced(+Search, +Event) is det.

asked(search(Evaluator, _, _, _, _, _, _), Question, Answer) :-
    call(Evaluator, Question, Answer0),
    Answer = Answer0.

traced(Search, Event) :-
    (   arg(6, Search, true)
    ->  asked(Search, trace(Event), _)
    ;   true
    ).

%!  first_theory(+Search, -Theory) is det.
%
%   Theory has the rule without conditions, and the rules the user knows.

first_theory(Search, Theory) :-
    search_prices(Search, Prices),
    term_price(Prices, Price),
    asked(Search, start(Price), Root-Terms),
    arg(4, Search, Known),
    foldl(known_rule(Search), Known, theory([Root-[]], Terms), Theory).

known_rule(Search, Conditions, Theory0, Theory) :-
    asked(Search, refresh, _),
    offer(Search, Theory0, Conditions, [], Offer),
    adopted(Search, Offer, _, Theory0, Theory).

%!  offer(+Search, +Theory, +Conditions, +Replaced, -Offer) is det.
%
%   Offer is offer(Profit, Conditions, Replaced, Terms, Rows, Twin), for
%   having a rule with Conditions in place of the rules Replaced. If Theory
%   has such a rule already, the offer is to give it more terms.

offer(Search, theory(Rules, _), Conditions, Replaced, offer(Profit, Conditions, Replaced, Terms, Rows, Twin)) :-
    (   memberchk(Id-Conditions, Rules),
        \+ memberchk(Id-_, Replaced)
    ->  Extended = Id,
        Added = []
    ;   Extended = none,
        Added = Conditions
    ),
    search_prices(Search, Prices),
    replaced(Replaced, Prices, Ids, Saved),
    term_price(Prices, TermPrice),
    asked(Search, trial(Conditions, Extended, Ids, TermPrice), rated(Gain, Terms, Rows, Twin)),
    rule_price(Prices, Added, Terms, Price),
    Profit is Gain - Price + Saved,
    traced(Search, offer(Conditions, Rows, Gain, Profit)).

replaced([], _, [], 0).
replaced([Id-Conditions|Rules], Prices, [Id|Ids], Saved) :-
    replaced(Rules, Prices, Ids, Saved0),
    rule_price(Prices, Conditions, 0, Price),
    Saved is Saved0 + Price.

%!  accepted(+Search, +Offer, +Bar, -Id, -Profit, +Theory0, -Theory) is semidet.
%
%   Take the last Offer if its profit is above Bar. A near-copy of a rule
%   never joins it: it may take that rule's place, or give it more terms,
%   or the few rows between the two may get a rule.

accepted(Search, Offer, Bar, Id, Profit, Theory0, Theory) :-
    Offer = offer(Profit0, Conditions, Replaced, _, Rows, Twin),
    Profit0 > Bar,
    arg(5, Search, MinRows),
    Rows >= MinRows,
    (   Twin == none
    ->  Profit = Profit0,
        adopted(Search, Offer, Id, Theory0, Theory)
    ;   Theory0 = theory(Rules, _),
        memberchk(Twin-TwinConditions, Rules),
        instead_of_twin(Search, Twin-TwinConditions, Conditions, Replaced, Other, OtherReplaced),
        offer(Search, Theory0, Other, OtherReplaced, OtherOffer),
        arg(6, OtherOffer, none),
        accepted(Search, OtherOffer, Bar, Id, Profit, Theory0, Theory)
    ->  true
    ).

instead_of_twin(Search, Twin, Conditions, Replaced, Conditions, [Twin|Replaced]) :-
    revisable(Search, Twin).
instead_of_twin(_, _-TwinConditions, _, Replaced, TwinConditions, Replaced).
instead_of_twin(Search, _-TwinConditions, Conditions, Replaced, Between, Replaced) :-
    search_language(Search, Language),
    (   difference(Language, TwinConditions, Conditions, Between)
    ;   difference(Language, Conditions, TwinConditions, Between)
    ).

adopted(Search, offer(_, Conditions, Replaced, Added, _, _), Id, theory(Rules0, Terms0), theory(Rules, Terms)) :-
    asked(Search, adopt, Id),
    traced(Search, adopted(Conditions, Replaced)),
    foldl(selectchk, Replaced, Rules0, Rules1),
    (   memberchk(Id-_, Rules1)
    ->  Rules = Rules1
    ;   Rules = [Id-Conditions|Rules1]
    ),
    Terms is Terms0 + Added.

%!  edit(+Search, +Conditions, +Replaced, +Bar, +Theory0, -Theory) is semidet.
%
%   Make the edit if its profit is above Bar.

edit(Search, Conditions, Replaced, Bar, Theory0, Theory) :-
    offer(Search, Theory0, Conditions, Replaced, Offer),
    accepted(Search, Offer, Bar, _, _, Theory0, Theory).

%!  dropped(+Search, +Rule, +Theory0, -Theory) is det.
%
%   The count of terms is out of date until the next trim.

dropped(Search, Id-Conditions, theory(Rules0, Terms), theory(Rules, Terms)) :-
    asked(Search, drop([Id]), _),
    traced(Search, dropped(Conditions)),
    selectchk(Id-Conditions, Rules0, Rules).
