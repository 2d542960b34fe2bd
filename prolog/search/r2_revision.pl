:- module(r2_revision,
          [ revised/3,                  % +Search, +Theory0, -Theory
            simplified/3,               % +Search, +Theory0, -Theory
            moved/5,                    % +Search, +Rules, +Least, +Theory0, -Theory
            newest_moved/3,             % +Search, +Theory0, -Theory
            root_extended/3,            % +Search, +Theory0, -Theory
            trimmed/3,                  % +Search, +Theory0, -Theory
            rated_rules/3,              % +Search, +Theory, -Ratings
            rating_profit/2,            % +Rating, -Profit
            rating_absolute_gain/2,     % +Rating, -Gain
            rating_rule/2               % +Rating, -Rule
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/4]).
:- use_module(library(lists), [member/2, reverse/2, select/3, selectchk/3]).
:- use_module(library(pairs), [pairs_keys/2]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module(r2_edits).
:- use_module(r2_prices).
:- use_module(r2_state).
:- use_module('../logic/r2_conditions').
:- use_module('../logic/r2_mergers').
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> Revise an additive theory in the light of its later rules
*/

% What a rule is worth to its theory. The absolute gain is not divided by the noise on its rows.
:- record rating(profit, absolute_gain, rule).

%!  revised(+Search, +Theory0, -Theory) is det.
%
%   Prune, move conditions, offer each rule more terms, and simplify.

revised(Search, Theory0, Theory) :-
    pruned(Search, _, Theory0, Theory1),
    theory_rules(Theory1, Rules1),
    search_condition_price(Search, Price),
    Least is Price/2,
    moved(Search, Rules1, Least, Theory1, Theory2),
    theory_rules(Theory2, Rules2),
    all_extended(Search, Rules2, Grown, Theory2, Theory3),
    all_extended(Search, Grown, _, Theory3, Theory4),
    simplified(Search, Theory4, Theory).

% A trial sees only eight terms, so the rules that took some, which are Grown, may take more.
all_extended(Search, Rules, Grown, Theory0, Theory) :-
    ( Rules == [] -> true ; refreshed(Search) ),
    foldl(noting_growth(Search), Rules, Grown-Theory0, []-Theory).

noting_growth(Search, Rule, Grown0-Theory0, Grown-Theory) :-
    extended(Search, Rule, Theory0, Theory),
    (   Theory == Theory0
    ->  Grown0 = Grown
    ;   Grown0 = [Rule|Grown]
    ).

extended(Search, _-Conditions, Theory0, Theory) :-
    (   edit(Search, Conditions, [], 0, Theory0, Theory1)
    ->  Theory = Theory1
    ;   Theory = Theory0
    ).

%!  root_extended(+Search, +Theory0, -Theory) is det.
%
%   Give the rule without conditions more terms, if any pay.

root_extended(Search, Theory0, Theory) :-
    refreshed(Search),
    extended(Search, _-[], Theory0, Theory).

%!  moved(+Search, +Rules, +Least, +Theory0, -Theory) is det.
%
%   Move those conditions of Rules that would gain Least elsewhere, and drop
%   those that do not pay.

moved(Search, Rules0, Least, Theory0, Theory) :-
    include(revisable(Search), Rules0, Rules),
    (   Rules == []
    ->  Theory = Theory0
    ;   pairs_keys(Rules, Ids),
        search_condition_price(Search, Price),
        GiveUp is 2*Price,              % a threshold that has lost this much will not recover further on
        move_price(level, LevelPrice),
        asked(Search, refreshed(moves(Ids, Least, GiveUp, LevelPrice)), Moves),
        foldl(move(Search), Moves, Rules-Theory0, _-Theory)
    ).

% An edit may renumber a rule, so Now has its conditions under the old number.
move(Search, Move, Now0-Theory0, Now-Theory) :-
    theory_rules(Theory0, Rules),
    (   moved_condition(Move, OldId, Old),
        selectchk(OldId-Conditions0, Now0, Others),
        memberchk(Id-Conditions0, Rules),
        selectchk(Old, Conditions0, Rest),
        move_result(Move, Rest, Conditions, Bar),
        search_language(Search, Language),
        allowed(Language, Conditions),
        edit(Search, Conditions, [Id-Conditions0], Bar, Theory0, Theory1)
    ->  Now = [OldId-Conditions|Others],
        Theory = Theory1
    ;   Now = Now0,
        Theory = Theory0
    ).

moved_condition(drop(Id, Old), Id, Old).
moved_condition(move(Id, Old, _), Id, Old).

move_result(drop(_, _), Conditions, Conditions, 0).
move_result(move(_, _, New), Rest, Conditions, Bar) :-
    move_price(threshold, Bar),
    New \= (_ in []),
    restricted(Rest, New, Conditions).

%!  newest_moved(+Search, +Theory0, -Theory) is det.
%
%   Move the newest rule's conditions wherever they gain more than chance.

newest_moved(Search, Theory0, Theory) :-
    theory_rules(Theory0, [Newest|_]),
    move_price(threshold, Least),
    moved(Search, [Newest], Least, Theory0, Theory).

%!  simplified(+Search, +Theory0, -Theory) is det.
%
%   Prune, and merge pairs of rules that are pieces of one.

simplified(Search, Theory0, Theory) :-
    MostMergers = 10,                   % a merger may lose a little, so two could undo each other for ever
    simplified(Search, MostMergers, Theory0, Theory).

simplified(Search, Mergers, Theory0, Theory) :-
    pruned(Search, Ratings, Theory0, Theory1),
    (   Mergers > 0,
        merged(Search, Ratings, Theory1, Theory2)
    ->  newest_moved(Search, Theory2, Theory3),
        Fewer is Mergers - 1,
        simplified(Search, Fewer, Theory3, Theory)
    ;   Theory = Theory1
    ).

% In a long theory, or among weak rules, such pairs are too rare to look for.
merged(Search, Ratings, Theory0, Theory) :-
    ShortTheory = 9,
    Strongest = 6,
    StrongShare = 0.25,                 % of the error that is left
    AllowedLoss = 0.05,                 % the pieces' thresholds may differ by a few rows, which a move then mends
    length(Ratings, Count),
    Count =< ShortTheory,
    reverse(Ratings, Descending),
    first(Strongest, Descending, Strong, _),
    select(rating(Profit1, _, One), Strong, Others),
    member(rating(Profit2, _, Other), Others),
    search_rows(Search, Rows),
    max(Profit1, Profit2) > StrongShare*Rows,
    search_language(Search, Language),
    merger(Language, One, Other, Conditions, Replaced),
    Bar is -AllowedLoss*min(Profit1, Profit2),
    edit(Search, Conditions, Replaced, Bar, Theory0, Theory).

% Drop the terms and rules that do not pay, weakest first. Ratings are those of the rules that stay.
pruned(Search, Ratings, Theory0, Theory) :-
    trimmed(Search, Theory0, Theory1),
    rated_rules(Search, Theory1, Ratings0),
    (   Ratings0 = [Weakest|_],
        is_unprofitable(Weakest)
    ->  foldl(drop_if_unprofitable(Search), Ratings0, Theory1, Theory2),
        pruned(Search, Ratings, Theory2, Theory)
    ;   Ratings = Ratings0,
        Theory = Theory1
    ).

is_unprofitable(Rating) :-
    rating_profit(Rating, Profit),
    Profit < 0.

% Each drop makes the other rules worth more, so ask again.
drop_if_unprofitable(Search, Rating0, Theory0, Theory) :-
    rating_rule(Rating0, Rule),
    (   is_unprofitable(Rating0),
        ratings(Search, [Rule], [Rating]),
        is_unprofitable(Rating)
    ->  dropped(Search, Rule, Theory0, Theory)
    ;   Theory = Theory0
    ).

%!  trimmed(+Search, +Theory0, -Theory) is det.
%
%   Drop the terms that do not pay.

trimmed(Search, Theory0, Theory) :-
    asked(Search, refreshed(inputs), Used-All),
    search_prices(Search, Prices),
    search_table(Search, Table),
    input_fee(Prices, Table, Used, All, Fee),
    search_term_prices(Search, TermPrices),
    asked(Search, trim(TermPrices, Fee), Terms),
    set_terms_of_theory(Terms, Theory0, Theory).

%!  rated_rules(+Search, +Theory, -Ratings) is det.
%
%   Ratings are for the rules that may be revised, least profitable first.

rated_rules(Search, Theory, Ratings) :-
    theory_rules(Theory, Rules),
    include(revisable(Search), Rules, Revisable),
    ratings(Search, Revisable, Unsorted),
    sort(1, @=<, Unsorted, Ratings).

ratings(_, [], []) :-
    !.
ratings(Search, Rules, Ratings) :-
    pairs_keys(Rules, Ids),
    asked(Search, worth(Ids), Worths),
    maplist(rating(Search), Rules, Worths, Ratings).

rating(Search, Id-Conditions, worth(Gain, AbsoluteGain, Terms), rating(Profit, AbsoluteGain, Id-Conditions)) :-
    search_prices(Search, Prices),
    rule_price(Prices, Conditions, Terms, Price),
    Profit is Gain - Price.
