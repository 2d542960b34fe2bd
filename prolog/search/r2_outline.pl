:- module(r2_outline,
          [ has_few_strong_rules/2,     % +Search, +Theory
            is_next_to_nothing/1,       % +Error
            outlined/3                  % +Search, +Theory0, -Theory
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [last/2, nth1/3]).
:- use_module(r2_candidates).
:- use_module(r2_edits).
:- use_module(r2_prices).
:- use_module(r2_revision).
:- use_module(r2_state).

:- set_prolog_flag(optimise, true).

/** <module> A second way to grow, for a table that a few rules made

Ordinary growth takes many rules at a time, and patches a misplaced cut with
further terms and rules. An _outline_ adds one strong rule at a time, at
prices that no patch can pay, and so gives such rules back in their own shape.
*/

%!  has_few_strong_rules(+Search, +Theory) is semidet.
%
%   Next to nothing is left unexplained. Or one rule explains far more than
%   is left, or explains much with no tail of weak rules behind it. The
%   error that is left is about one unit of gain for each row.

has_few_strong_rules(Search, Theory) :-
    \+ ( rule_count(Theory, 1), theory_effects(Theory, []) ),
    asked(Search, refreshed(error), Error),
    is_next_to_nothing(Error),
    !.
has_few_strong_rules(Search, Theory) :-
    MostRules = 60,
    RowsARule = 20,
    search_rows(Search, Rows),
    rule_count(Theory, Count),
    Count =< min(MostRules, Rows/RowsARule),
    rated_rules(Search, Theory, Ratings),
    last(Ratings, Best),
    rating_profit(Best, Profit),
    Strength is Profit/Rows,
    stands_out(Strength, Rows, Ratings).

stands_out(Strength, _, _) :-
    FarMore = 5,
    Strength > FarMore,
    !.
stands_out(Strength, Rows, Ratings) :-
    Much = 0.5,
    LeastRows = 200,                    % on fewer, chance makes such a rule too often
    Strength > Much,
    Rows >= LeastRows,
    \+ has_weak_tail(Ratings).

has_weak_tail(Ratings) :-
    TailRules = 5,
    WeakProfit = 50,                    % about two rules' prices
    nth1(TailRules, Ratings, Rating),
    rating_profit(Rating, Profit),
    Profit < WeakProfit.

%!  is_next_to_nothing(+Error) is semidet.
%
%   Error is a mean absolute error, in the target's standard deviations.

is_next_to_nothing(Error) :-
    Error < 0.005.

%!  outlined(+Search, +Theory0, -Theory) is semidet.
%
%   Add strong rules one at a time, and revise after each. Fails if there
%   turn out to be many.

outlined(Search0, Theory0, Theory) :-
    MostSteps = 12,                     % merging may undo a step, so there are more of them than of rules
    repriced(outline, 0, Theory0, Search0, Search),
    outlined(Search, MostSteps, Theory0, Theory).

outlined(Search, Steps, Theory0, Theory) :-
    MostRules = 8,
    (   Steps > 0,
        best_rule_added(Search, Theory0, Theory1)
    ->  rule_count(Theory0, Count),
        Count < MostRules,
        root_extended(Search, Theory1, Theory2),
        theory_rules(Theory2, Rules),
        move_price(threshold, Least),
        moved(Search, Rules, Least, Theory2, Theory3),
        simplified(Search, Theory3, Theory4),
        Fewer is Steps - 1,
        outlined(Search, Fewer, Theory4, Theory)
    ;   Theory = Theory0
    ).

best_rule_added(Search, Theory0, Theory) :-
    Rated = 3,                          % screening is rough, so its best few are rated exactly
    all_candidates(Search, Theory0, Candidates),
    Candidates = [Promise-_|_],
    Promise > 0,
    first(Rated, Candidates, Best, _),
    maplist(candidate_offer(Search, Theory0), Best, Offers),
    sort(1, @>=, Offers, [_-Offer|_]),
    accepted(Search, Offer, 0, _, _, Theory0, Theory).

candidate_offer(Search, Theory, _-Candidate, Profit-Offer) :-
    candidate_conditions(Candidate, Conditions),
    offer(Search, Theory, Conditions, [], Offer),
    offer_profit(Offer, Profit).
