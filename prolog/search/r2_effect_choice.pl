:- module(r2_effect_choice,
          [ with_effects/3,             % +Search, +Theory0, -Theory
            with_steps/3,               % +Search, +Theory0, -Theory
            effects_revised/3           % +Search, +Theory0, -Theory
          ]).
:- use_module(library(apply), [foldl/4, include/3, maplist/3]).
:- use_module(library(lists), [selectchk/3]).
:- use_module(r2_edits).
:- use_module(r2_prices).
:- use_module(r2_revision).
:- use_module(r2_state).
:- use_module('../logic/r2_conditions', [op(_, _, in)]).
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

/** <module> Which columns get a curve or a table

An effect's gain is its evidence, which already allows for how much it could
fit by chance. It is rated against the rest of the theory, rules included, so
an effect whose work the rules have taken over loses its place.
*/

%!  with_effects(+Search, +Theory0, -Theory) is det.
%
%   Add the effects that pay, in rounds.

with_effects(Search, Theory0, Theory) :-
    MostRounds = 4,                     % effects come in by strength, and seldom span more orders of ten
    effect_rounds(Search, MostRounds, Theory0, Theory).

effect_rounds(Search, Rounds, Theory0, Theory) :-
    (   Rounds > 0,
        promising_effects(Search, Columns),
        Columns \== []
    ->  foldl(effect_added(Search), Columns, Theory0, Theory1),
        effects_revised(Search, Theory1, Theory2),
        (   Theory2 == Theory0
        ->  Theory = Theory2
        ;   Fewer is Rounds - 1,
            effect_rounds(Search, Fewer, Theory2, Theory)
        )
    ;   Theory = Theory0
    ).

% A strong effect changes the residuals that screened the others, so they must come near its profit.
promising_effects(Search, Columns) :-
    NearBest = 0.1,
    asked(Search, refreshed(absent_effects), Absent),
    search_language(Search, Language),
    include(is_allowed(Language), Absent, Effects),
    by_profit(Search, Effects, Rising),
    sort(1, @>=, Rising, Falling),
    Falling = [Best-_|_],
    Bar is max(0, NearBest*Best),
    above(Falling, Bar, Columns).

% A table is a rule for each level. Where the user forbids those, it would get round the ban.
is_allowed(_, effect(_, curve, _, _, _)).
is_allowed(Language, effect(Column, levels(Count), _, _, _)) :-
    MostAsked = 255,                    % a column with more levels is in no condition, so a ban can only be on all of it
    Last is min(Count, MostAsked) - 1,
    forall(between(0, Last, Level), allowed(Language, [Column in [Level]])).

above([Profit-Column|Pairs], Bar, [Column|Columns]) :-
    Profit > Bar,
    !,
    above(Pairs, Bar, Columns).
above(_, _, []).

by_profit(Search, Effects, Sorted) :-
    maplist(effect_profit(Search), Effects, Pairs),
    keysort(Pairs, Sorted).

effect_profit(Search, effect(Column, _, Gain, Freedom, Standing), Profit-Column) :-
    search_prices(Search, Prices),
    search_table(Search, Table),
    effect_price(Prices, Table, Freedom, Standing, Price),
    Profit is Gain - Price.

effect_added(Search, Column, Theory0, Theory) :-
    asked(Search, add_effect(Column), _),
    traced(Search, effect(Column)),
    theory_effects(Theory0, Columns),
    set_effects_of_theory([Column|Columns], Theory0, Theory).

%!  with_steps(+Search, +Theory0, -Theory) is det.
%
%   A curve can mimic a jump so well that the rule which says it plainly would
%   never gain. So such a curve makes way, and the rule stays if it fits as well.
%   The curve may come back later, if there is more to it than the jump.

with_steps(Search, Theory0, Theory) :-
    (   theory_effects(Theory0, Columns),
        Columns \== [],
        asked(Search, steps(Columns), Steps)
    ->  foldl(step_added(Search), Steps, Theory0, Theory)
    ;   Theory = Theory0
    ).

step_added(Search, Share-(Column > Point), Theory0, Theory) :-
    MostOfIt = 0.94,                    % a steep bend may reach 0.9
    search_language(Search, Language),
    (   Share > MostOfIt,
        allowed(Language, [Column > Point])
    ->  asked(Search, refreshed(error), CurveError),
        effect_dropped(Search, Column, Theory0, Theory1),
        jump_added(Search, Column > Point, Theory1, Theory2),
        kept_if_as_good(Search, CurveError, Theory1, Theory2, Theory)
    ;   Theory = Theory0
    ).

% No refresh comes first: without the curve, the jump's rows would be capped as outliers.
% The jump lies somewhere between two of the curve's points, so its threshold is moved.
jump_added(Search, Cut, Theory0, Theory) :-
    (   edit(Search, [Cut], [], 0, Theory0, Theory1)
    ->  newest_moved(Search, Theory1, Theory)
    ;   Theory = Theory0
    ).

kept_if_as_good(Search, CurveError, Without, With, Theory) :-
    FittedByChance = 4,                 % rows' worth of error, which a curve's points take off even where it is a jump
    asked(Search, refreshed(error), Error),
    search_rows(Search, Rows),
    (   Error > CurveError*(1 + FittedByChance/Rows),
        theory_rules(With, [Jump|_]),
        theory_rules(Without, Older),
        \+ memberchk(Jump, Older)
    ->  dropped(Search, Jump, With, Theory)
    ;   Theory = With
    ).

%!  effects_revised(+Search, +Theory0, -Theory) is det.
%
%   Shrink each effect anew by its evidence, and drop those that do not pay.

effects_revised(Search, Theory0, Theory) :-
    (   theory_effects(Theory0, [])
    ->  Theory = Theory0
    ;   asked(Search, refreshed(tune_effects), _),
        theory_effects(Theory0, Columns),
        asked(Search, worth_of_effects(Columns), Effects),
        by_profit(Search, Effects, Rated),
        foldl(drop_effect_if_unprofitable(Search), Rated, Theory0, Theory)
    ).

% Each drop makes the others worth more, so ask again.
drop_effect_if_unprofitable(Search, Profit0-Column, Theory0, Theory) :-
    (   Profit0 < 0,
        asked(Search, worth_of_effects([Column]), [Effect]),
        effect_profit(Search, Effect, Profit-_),
        Profit < 0
    ->  effect_dropped(Search, Column, Theory0, Theory)
    ;   Theory = Theory0
    ).

effect_dropped(Search, Column, Theory0, Theory) :-
    asked(Search, drop_effect(Column), _),
    traced(Search, no_effect(Column)),
    theory_effects(Theory0, Columns0),
    selectchk(Column, Columns0, Columns),
    set_effects_of_theory(Columns, Theory0, Theory).
