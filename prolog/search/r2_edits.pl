:- module(r2_edits,
          [ first_theory/2,             % +Search, -Theory
            offer/5,                    % +Search, +Theory, +Conditions, +Replaced, -Offer
            offer_profit/2,             % +Offer, -Profit
            accepted/7,                 % +Search, +Offer, +Bar, -Id, -Profit, +Theory0, -Theory
            edit/6,                     % +Search, +Conditions, +Replaced, +Bar, +Theory0, -Theory
            dropped/4                   % +Search, +Rule, +Theory0, -Theory
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [selectchk/3]).
:- use_module(library(pairs), [pairs_keys/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module(r2_prices).
:- use_module(r2_state).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> Edits to an additive theory

An edit puts one rule in place of none, one or two others, or gives a rule
more terms. An _offer_ is an edit with its rating. Its profit is its gain
less its price. Each edit is made here and by the evaluator alike.
*/

:- record offer(profit, edit, replaced, terms, rows, twin).

%!  first_theory(+Search, -Theory) is det.
%
%   Theory has the rule without conditions, and the rules the user knows.

first_theory(Search, Theory) :-
    search_term_prices(Search, TermPrices),
    asked(Search, start(TermPrices), Root-Terms),
    make_theory([rules([Root-[]]), terms(Terms)], Theory0),
    search_known(Search, Known),
    foldl(known_rule(Search), Known, Theory0, Theory).

known_rule(Search, Conditions, Theory0, Theory) :-
    refreshed(Search),
    offer(Search, Theory0, Conditions, [], Offer),
    adopted(Search, Offer, _, Theory0, Theory).

%!  offer(+Search, +Theory, +Conditions, +Replaced, -Offer) is det.
%
%   Offer is for having a rule with Conditions in place of the rules
%   Replaced. If Theory has such a rule already, the offer is to give it more
%   terms.

offer(Search, Theory, Conditions, Replaced, offer(Profit, Edit, Replaced, Terms, Rows, Twin)) :-
    theory_rules(Theory, Rules),
    (   memberchk(Id-Conditions, Rules),
        \+ memberchk(Id-_, Replaced)
    ->  Extended = Id,
        Added = []
    ;   Extended = none,
        Added = Conditions
    ),
    pairs_keys(Replaced, Ids),
    Edit = edit(Conditions, Extended, Ids),
    search_term_prices(Search, TermPrices),
    asked(Search, trial(Edit, TermPrices), rated(Gain, Terms, Rows, Twin)),
    search_prices(Search, Prices),
    rule_price(Prices, Added, Terms, Price),
    foldl(plus_refund(Prices), Replaced, 0, Refund),
    Profit is Gain - Price + Refund,
    traced(Search, offer(Conditions, Rows, Gain, Profit)).

plus_refund(Prices, _-Conditions, Refund0, Refund) :-
    rule_price(Prices, Conditions, 0, Price),
    Refund is Refund0 + Price.

%!  accepted(+Search, +Offer, +Bar, -Id, -Profit, +Theory0, -Theory) is semidet.
%
%   Take Offer if its profit is above Bar. A near-copy of a rule, its twin,
%   never joins it: it may take that rule's place, or give it more terms,
%   or the few rows between the two may get a rule.

accepted(Search, Offer, Bar, Id, Profit, Theory0, Theory) :-
    offer_profit(Offer, Offered),
    Offered > Bar,
    offer_rows(Offer, Rows),
    search_min_rows(Search, MinRows),
    Rows >= MinRows,
    (   offer_twin(Offer, none)
    ->  Profit = Offered,
        adopted(Search, Offer, Id, Theory0, Theory)
    ;   offer_instead_of_twin(Search, Theory0, Offer, Other),
        offer_twin(Other, none),
        accepted(Search, Other, Bar, Id, Profit, Theory0, Theory)
    ->  true
    ).

offer_instead_of_twin(Search, Theory, Offer, Other) :-
    offer_twin(Offer, Twin),
    theory_rules(Theory, Rules),
    memberchk(Twin-TwinConditions, Rules),
    offer_edit(Offer, edit(Conditions, _, _)),
    offer_replaced(Offer, Replaced),
    instead_of_twin(Search, Twin-TwinConditions, Conditions, Replaced, OtherConditions, OtherReplaced),
    offer(Search, Theory, OtherConditions, OtherReplaced, Other).

instead_of_twin(Search, Twin, Conditions, Replaced, Conditions, [Twin|Replaced]) :-
    revisable(Search, Twin).
instead_of_twin(_, _-TwinConditions, _, Replaced, TwinConditions, Replaced).
instead_of_twin(Search, _-TwinConditions, Conditions, Replaced, Between, Replaced) :-
    search_language(Search, Language),
    (   difference(Language, TwinConditions, Conditions, Between)
    ;   difference(Language, Conditions, TwinConditions, Between)
    ).

adopted(Search, Offer, Id, Theory0, Theory) :-
    offer_edit(Offer, Edit),
    search_term_prices(Search, TermPrices),
    asked(Search, adopt(Edit, TermPrices), Id),
    Edit = edit(Conditions, _, _),
    offer_replaced(Offer, Replaced),
    traced(Search, adopted(Conditions, Replaced)),
    theory_rules(Theory0, Rules0),
    foldl(selectchk, Replaced, Rules0, Kept),
    (   memberchk(Id-_, Kept)
    ->  Rules = Kept
    ;   Rules = [Id-Conditions|Kept]
    ),
    theory_terms(Theory0, Terms0),
    offer_terms(Offer, Added),
    Terms is Terms0 + Added,
    set_rules_of_theory(Rules, Theory0, Theory1),
    set_terms_of_theory(Terms, Theory1, Theory).

%!  edit(+Search, +Conditions, +Replaced, +Bar, +Theory0, -Theory) is semidet.
%
%   Make the edit if its profit is above Bar.

edit(Search, Conditions, Replaced, Bar, Theory0, Theory) :-
    offer(Search, Theory0, Conditions, Replaced, Offer),
    accepted(Search, Offer, Bar, _, _, Theory0, Theory).

%!  dropped(+Search, +Rule, +Theory0, -Theory) is det.
%
%   The count of terms is out of date until the next trim.

dropped(Search, Id-Conditions, Theory0, Theory) :-
    asked(Search, drop([Id]), _),
    traced(Search, dropped(Conditions)),
    theory_rules(Theory0, Rules0),
    selectchk(Id-Conditions, Rules0, Rules),
    set_rules_of_theory(Rules, Theory0, Theory).
