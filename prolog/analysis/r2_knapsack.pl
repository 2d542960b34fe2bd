:- module(r2_knapsack,
          [ knapsack_moves/5,           % +Bound, +Box, +Nearest, -Start, -Moves
            cheapest_moves/5            % +Moves, +Need, +Cost0, -Cost, -Changes
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module('../theory/r2_points', [slot_spread/2]).

:- set_prolog_flag(optimise, true).

/** <module> The cheapest way to raise an affine form

This is the continuous knapsack problem. Each column can move some way uphill,
at a cost of its distance in standard deviations. It is solved exactly by taking
the moves in order of their cost for each unit of gain, the last one in part.
*/

% A smaller gain is of no use, and dividing by it could overflow.
least_gain(1.0e-200).

%!  knapsack_moves(+Bound, +Box, +Nearest, -Start, -Moves) is det.
%
%   The form has the value Start at the point Nearest. Moves has a
%   Price-move(Slot, From, To, Gain) for each column, cheapest first:
%
%       Gain = 2*Slope * (To - From) / (High - Low)
%       Price = |To - From| / Spread / Gain

knapsack_moves(bound(Upper, Slopes, _), Box, Nearest, Start, Moves) :-
    least_gain(Least),
    findall(Price-move(Slot, From, To, Gain),
            ( member(Slot-Slope, Slopes),
              arg(Slot, Box, span(Low, High, _)),
              arg(Slot, Nearest, From),
              ( Slope > 0 -> To = High ; To = Low ),
              Gain is 2*Slope*(To - From)/(High - Low),
              Gain > Least,
              slot_spread(Slot, Spread),
              Price is abs(To - From)/Spread/Gain
            ),
            Priced),
    keysort(Priced, Moves),
    foldl(without_gain, Moves, Upper, Start).

without_gain(_-move(_, _, _, Gain), Value0, Value) :-
    Value is Value0 - Gain.

%!  cheapest_moves(+Moves, +Need, +Cost0, -Cost, -Changes) is semidet.
%
%   The Slot-Entry pairs of Changes raise the form by Need, or as far as Moves
%   can. Fails if something is needed and there is no move.

cheapest_moves(_, Need, Cost, Cost, []) :-
    Need =< 0,
    !.
cheapest_moves([Price-move(Slot, From, To, Gain)|Moves], Need, Cost0, Cost, [Slot-Entry|Changes]) :-
    Taken is min(Need, Gain),
    Entry is max(min(From, To), min(max(From, To), From + (To - From)*Taken/Gain)),
    Cost1 is Cost0 + Price*Taken,
    Left is Need - Taken,
    (   Moves == []
    ->  Cost = Cost1,
        Changes = []
    ;   cheapest_moves(Moves, Left, Cost1, Cost, Changes)
    ).
