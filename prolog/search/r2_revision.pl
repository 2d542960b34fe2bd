:- module(r2_revision,
          [ revised/3,                  % +Search, +Theory0, -Theory
            simplified/3,               % +Search, +Theory0, -Theory
            least_gain/1,               % -Gain
            moved/5,                    % +Search, +Rules, +Least, +Theory0, -Theory
            extended/4,                 % +Search, +Rule, +Theory0, -Theory
            rated_rules/4,              % +Search, -Rated, +Theory0, -Theory
            first/4                     % +Count, +List, -Front, -Back
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/4]).
:- use_module(library(lists), [member/2, reverse/2, select/3, selectchk/3]).
:- use_module(library(pairs), [pairs_keys/2]).
:- use_module('../logic/r2_conditions').
:- use_module(r2_edits).
:- use_module(r2_prices).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> Revise an additive theory in the light of its later rules
*/

%!  least_gain(-Gain) is det.
%
%   A threshold can gain less than this by chance, so it then stays.

least_gain(4).

%!  revised(+Search, +Theory0, -Theory) is det.

revised(Search, Theory0, Theory) :-
    pruned(Search, _, Theory0, Theory1),
    Theory1 = theory(Rules1, _),
    search_prices(Search, Prices),
    condition_price(Prices, Price),
    Least is Price/2,
    moved(Search, Rules1, Least, Theory1, Theory2),
    Theory2 = theory(Rules2, _),
    all_extended(Search, Rules2, Grown, Theory2, Theory3),
    all_extended(Search, Grown, _, Theory3, Theory4),
    simplified(Search, Theory4, Theory).

% A trial sees only eight terms, so the rules that took some, which are Grown, may take more.
all_extended(Search, Rules, Grown, Theory0, Theory) :-
    asked(Search, refresh, _),
    foldl(noting_growth(Search), Rules, Grown-Theory0, []-Theory).

noting_growth(Search, Rule, Grown0-Theory0, Grown-Theory) :-
    extended(Search, Rule, Theory0, Theory),
    (   Theory == Theory0
    ->  Grown0 = Grown
    ;   Grown0 = [Rule|Grown]
    ).

%!  extended(+Search, +Rule, +Theory0, -Theory) is det.
%
%   Give Rule more terms, if any pay.

extended(Search, _-Conditions, Theory0, Theory) :-
    (   edit(Search, Conditions, [], 0, Theory0, Theory1)
    ->  Theory = Theory1
    ;   Theory = Theory0
    ).

%!  moved(+Search, +Rules, +Least, +Theory0, -Theory) is det.
%
%   Move those conditions of Rules that would gain Least elsewhere, and drop
%   those that do not pay.

moved(Search, Rules0, Least, Theory0, Theory) :-
    include(revisable(Search), Rules0, Rules),
    (   Rules == []
    ->  Theory = Theory0
    ;   pairs_keys(Rules, Ids),
        search_prices(Search, Prices),
        condition_price(Prices, Price),
        GiveUp is 2*Price,
        asked(Search, moves(Ids, Least, GiveUp), Moves),
        foldl(move(Search), Moves, Rules-Theory0, _-Theory)
    ).

% An edit may renumber a rule, so Now has its conditions under the old number.
move(Search, Move, Now0-Theory0, Now-Theory) :-
    arg(1, Move, OldId),
    arg(2, Move, Old),
    Theory0 = theory(Rules, _),
    (   selectchk(OldId-Conditions0, Now0, Others),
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

move_result(drop(_, _), Conditions, Conditions, 0).
move_result(move(_, _, New), Rest, Conditions, Least) :-
    least_gain(Least),
    New \= (_ in []),
    restricted(Rest, New, Conditions).

%!  simplified(+Search, +Theory0, -Theory) is det.
%
%   Prune, and merge pairs among the strongest rules. Greedy search often
%   finds one true rule in pieces, such as a wide rule and its exception. In a
%   long theory, or among weak rules, such pairs are too rare to look for.

simplified(Search, Theory0, Theory) :-
    simplified(Search, 10, Theory0, Theory).

simplified(Search, Mergers, Theory0, Theory) :-
    pruned(Search, Rated, Theory0, Theory1),
    reverse(Rated, Descending),
    first(6, Descending, Strongest, _),
    search_language(Search, Language),
    search_rows(Search, Rows),
    (   Mergers > 0,
        length(Rated, Count),
        Count =< 9,
        select(rated(Profit1, _, One), Strongest, Others),
        member(rated(Profit2, _, Other), Others),
        max(Profit1, Profit2) > Rows/4,
        merger(Language, One, Other, Conditions, Replaced),
        % The pieces' thresholds may differ by a few rows, which a move then mends.
        Bar is -0.05*min(Profit1, Profit2),
        edit(Search, Conditions, Replaced, Bar, Theory1, Theory2)
    ->  Theory2 = theory([Newest|_], _),
        least_gain(Least),
        moved(Search, [Newest], Least, Theory2, Theory3),
        Fewer is Mergers - 1,
        simplified(Search, Fewer, Theory3, Theory)
    ;   Theory = Theory1
    ).

% Two rules can be pieces of one only if Narrow tests all the attributes that Wide tests.
merger(Language, Wide, Narrow, Conditions, Replaced) :-
    Wide = _-WideConditions,
    Narrow = _-NarrowConditions,
    tests_all(NarrowConditions, WideConditions),
    (   select(Cut, NarrowConditions, Rest),
        Rest \== [],
        \+ memberchk(Cut, WideConditions),
        remainder(Language, Rest, Cut, Conditions),
        Replaced = [Wide, Narrow]
    ;   NarrowConditions = [Cut],
        WideConditions = [Bound],
        (   Region = WideConditions
        ;   Wide @< Narrow,
            remainder(Language, [], Bound, Region)
        ),
        remainder(Language, Region, Cut, Conditions),
        Conditions = [_, _],
        Replaced = [Wide, Narrow]
    ;   Wide @< Narrow,
        tests_all(WideConditions, NarrowConditions),
        generalisation(WideConditions, NarrowConditions, Conditions),
        allowed(Language, Conditions),
        Replaced = [Wide, Narrow]
    ;   select(Cut, NarrowConditions, Conditions),
        remainder(Language, Conditions, Cut, WideConditions),
        allowed(Language, Conditions),
        Replaced = [Wide]
    ).

tests_all(Conditions, Others) :-
    \+ ( member(Other, Others), \+ tests_same(Conditions, Other) ).

tests_same(Conditions, Condition) :-
    arg(1, Condition, Attribute),
    member(Other, Conditions),
    arg(1, Other, Attribute),
    !.

%!  pruned(+Search, -Rated, +Theory0, -Theory) is det.
%
%   Drop the terms and rules that do not pay, weakest first.

pruned(Search, Rated, Theory0, Theory) :-
    rated_rules(Search, Rated0, Theory0, Theory1),
    (   Rated0 = [rated(Profit, _, _)|_],
        Profit < 0
    ->  foldl(drop_if_unprofitable(Search), Rated0, Theory1, Theory2),
        pruned(Search, Rated, Theory2, Theory)
    ;   Rated = Rated0,
        Theory = Theory1
    ).

% Each drop makes the other rules worth more, so ask again.
drop_if_unprofitable(Search, rated(Profit0, _, Rule), Theory0, Theory) :-
    (   Profit0 < 0,
        Rule = Id-_,
        asked(Search, worth([Id]), [Worth]),
        rated(Search, Rule, Worth, rated(Profit, _, _)),
        Profit < 0
    ->  dropped(Search, Rule, Theory0, Theory)
    ;   Theory = Theory0
    ).

%!  rated_rules(+Search, -Rated, +Theory0, -Theory) is det.
%
%   Trim the terms. Rated has rated(Profit, AbsoluteLoss, Rule) for each
%   rule that may be revised, least profitable first.

rated_rules(Search, Rated, theory(Rules, _), theory(Rules, Terms)) :-
    search_prices(Search, Prices),
    term_price(Prices, Price),
    asked(Search, trim(Price), Terms),
    include(revisable(Search), Rules, Revisable),
    pairs_keys(Revisable, Ids),
    asked(Search, worth(Ids), Worths),
    maplist(rated(Search), Revisable, Worths, Unsorted),
    sort(1, @=<, Unsorted, Rated).

rated(Search, Id-Conditions, worth(Loss, Absolute, Terms), rated(Profit, Absolute, Id-Conditions)) :-
    search_prices(Search, Prices),
    rule_price(Prices, Conditions, Terms, Price),
    Profit is Loss - Price.

%!  first(+Count, +List, -Front, -Back) is det.
%
%   Front is the first Count elements of List, or all of it.

first(Count, [Element|List], [Element|Front], Back) :-
    Count > 0,
    !,
    Fewer is Count - 1,
    first(Fewer, List, Front, Back).
first(_, List, [], List).
