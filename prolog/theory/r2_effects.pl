:- module(r2_effects,
          [ compile_effects/0,
            effect_value/3,             % +Slot, +Entry, -Value
            effect_slot/2,              % ?Slot, ?Kind
            curve_bends/2,              % ?Slot, ?Bends
            curve_slope/3,              % +Slot, +X, -Slope
            level_effect/3              % ?Position, ?Slot, ?Value
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(error), [existence_error/2]).
:- use_module(library(lists), [append/3, member/2, numlist/3]).
:- use_module(r2_clauses, [assert_optimised/2]).
:- use_module(r2_facts, [effect/2]).
:- use_module(r2_layout, [laid_effect/3]).
:- use_module(r2_levels, [level_count/2]).
:- use_module(r2_values, [stated_level/3, stated_number/3]).

:- set_prolog_flag(optimise, true).

/** <module> Curves and tables of levels, compiled to clauses
*/

%!  effect_value(+Slot, +Entry, -Value:float) is semidet.
%
%   What the slot's effect adds at Entry. Fails if it has none.

%!  effect_slot(?Slot, ?Kind) is nondet.
%
%   Kind is `curve` or `levels`. The slots come in rising order.

%!  curve_bends(?Slot, ?Bends:list(pair)) is nondet.
%
%   The X-Y points, in order, where the curve bends once its input is held to its limits.

%!  curve_slope(+Slot, +X, -Slope) is semidet.
%
%   The slope just after X, which is 0 beyond the curve's limits.

%!  level_effect(?Position, ?Slot, ?Value) is nondet.

:- dynamic effect_value/3, effect_slot/2, curve_bends/2, curve_slope/3, level_effect/3.

%!  compile_effects is det.

compile_effects :-
    retractall(effect_value(_, _, _)),
    retractall(effect_slot(_, _)),
    retractall(curve_bends(_, _)),
    retractall(curve_slope(_, _, _)),
    retractall(level_effect(_, _, _)),
    findall(Limit-Name, laid_effect(_, Name, Limit), Effects),
    keysort(Effects, Ordered),
    forall(member(Limit-Name, Ordered), compile_named_effect(Name, Limit)).

compile_named_effect(Name, Limit) :-
    (   \+ effect(Name, _)
    ->  existence_error(effect, Name)
    ;   effect(Name, Effect),
        compile_effect(Effect, Name, Limit)
    ->  Limit = limit(Slot, _, _),
        functor(Effect, Kind, _),
        assertz(effect_slot(Slot, Kind))
    ;   Hint = 'a curve needs two or more points in rising order, and a table needs each level once',
        throw(error(domain_error(effect, Name), context(_, Hint)))
    ).

compile_effect(curve(Stated), Name, limit(Slot, Low, High)) :-
    maplist(curve_point(Name), Stated, Points),
    sort(1, @<, Points, Points),
    segment_search(Points, value(Value), Held, ValueSearch),
    assert_optimised(effect_value(Slot, Entry, Value), [Held is min(max(Entry, Low), High), ValueSearch]),
    segment_search(Points, slope(Slope), Entry, SlopeSearch),
    assert_optimised(curve_slope(Slot, Entry, Slope), [( Low =< Entry, Entry < High -> SlopeSearch ; Slope = 0.0 )]),
    append([_|Inner], [_], Points),
    findall(X-Y,
            (   (   X = Low
                ;   member(X-_, Inner), Low < X, X < High
                ;   X = High, Low < High
                ),
                abs(X) < 1.0e100,
                effect_value(Slot, X, Y)
            ),
            Bends),
    assertz(curve_bends(Slot, Bends)).
compile_effect(levels(Groups), Name, limit(Slot, _, _)) :-
    forall(( member(Stated-Levels, Groups), Value is float(Stated), member(Level, Levels) ),
           ( stated_level(Name, Level, Position),
             assertz(level_effect(Position, Slot, Value))
           )),
    findall(Position, level_effect(Position, Slot, _), Positions),
    level_count(Name, Count),
    Last is Count - 1,
    numlist(0, Last, Every),
    msort(Positions, Every),
    assert_optimised(effect_value(Slot, Entry, Amount), [level_effect(Entry, Slot, Amount), !]).

curve_point(Name, StatedX-StatedY, X-Y) :-
    stated_number(Name, StatedX, X),
    Y is float(StatedY).

% Search is a goal that finds the segment of X by bisection. The outer segments go on.
segment_search([X0-Y0, X1-Y1], Wanted, X, Search) :-
    !,
    Slope is (Y1 - Y0)/(X1 - X0),
    (   Wanted = value(Y)
    ->  Search = (Y is Y0 + Slope*(X - X0))
    ;   Wanted = slope(Own),
        Search = (Own = Slope)
    ).
segment_search(Points, Wanted, X, ( X < Knot -> Left ; Right )) :-
    length(Points, Count),
    Count > 2,
    Half is Count // 2,
    length(Before, Half),
    append(Before, [Knot-Height|After], Points),
    append(Before, [Knot-Height], Lower),
    segment_search(Lower, Wanted, X, Left),
    segment_search([Knot-Height|After], Wanted, X, Right).
