:- module(r2_knapsack,
          [ knapsack_moves/6,           % +Bound, +Box, +Origin, +Nearest, -Start, -Moves
            cheapest_moves/5            % +Moves, +Need, +Cost0, -Cost, -Changes
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2, min_member/2]).
:- use_module(r2_shapes, [shape_loss/4, shape_peak/3]).
:- use_module('../theory/r2_layout', [input_slot/2]).
:- use_module('../theory/r2_points', [slot_spread/2]).

:- set_prolog_flag(optimise, true).

/** <module> The cheapest way to raise a bound's shapes

Each number can move some way uphill, at a cost of its distance in standard
deviations. That is the continuous knapsack problem, which is solved exactly by
taking the moves in order of their cost for each unit of gain, the last one in
part. A curve gives the moves along the concave envelope of its gain against the
distance, which is never below the curve.

A change of level costs 1, and cannot be made in part. So K of them are best spent
on the K greatest gains, and each K is tried.

The calendar parts of a date count at their peaks for nothing, which is sound.
*/

% A smaller gain is of no use, and dividing by it could overflow.
least_gain(1.0e-200).

%!  knapsack_moves(+Bound, +Box, +Origin, +Nearest, -Start, -Moves) is det.
%
%   The bound has the value Start at Nearest, the point of Box nearest to Origin.
%   Moves is moves(Switches, Slides), each a list of Price-move(Slot, From, To, Gain)
%   from the cheapest on. The switches are the changes of level that cost 1.
%
%       Price = cost of the move / Gain

knapsack_moves(bound(Upper, Shapes, _, _), Box, Origin, Nearest, Start, moves(Switches, Slides)) :-
    findall(Move, ( member(Slot-Shape, Shapes), shape_move(Shape, Slot, Box, Origin, Nearest, Move) ), Priced),
    keysort(Priced, Moves),
    foldl(without_gain, Moves, Upper, Start),
    switches_and_slides(Moves, Switches, Slides).

switches_and_slides([], [], []).
switches_and_slides([Move|Moves], Switches, Slides) :-
    (   Move = Price-move(_, _, To, _), integer(To), Price > 0
    ->  Switches = [Move|Others],
        switches_and_slides(Moves, Others, Slides)
    ;   Slides = [Move|Others],
        switches_and_slides(Moves, Switches, Others)
    ).

shape_move(Shape, Slot, Box, Origin, Nearest, Move) :-
    once(input_slot(_, Slot)),
    arg(Slot, Nearest, From),
    shape_loss(Box, Slot-Shape, From, Loss),
    least_gain(Least),
    Loss > Least,
    (   Shape = bent(_, Points)
    ->  findall(reach(Distance, Gain, X),
                ( member(X-Left, Points), Distance is abs(X - From), Gain is Loss - Left ),
                Reaches),
        envelope_move(Reaches, Slot, From, 0.0-reach(0.0, 0.0, From), Move)
    ;   arg(Slot, Box, Domain),
        shape_peak(Shape, Domain, To),
        (   slot_spread(Slot, Spread)
        ->  Price is abs(To - From)/Spread/Loss
        ;   arg(Slot, Origin, From)
        ->  Price is 1.0/Loss
        ;   Price = 0.0                 % the box has changed this level already
        ),
        Move = Price-move(Slot, From, To, Loss)
    ).

% The next corner of the envelope is the cheapest to go on to. It may lie on the other side of Nearest.
envelope_move(Reaches, Slot, Nearest, Price0-reach(Distance0, Gain0, _), Move) :-
    once(slot_spread(Slot, Spread)),
    least_gain(Least),
    findall(Price-reach(Distance, Gain, X),
            ( member(reach(Distance, Gain, X), Reaches),
              Gain - Gain0 > Least,
              Price is max((Distance - Distance0)/Spread/(Gain - Gain0), Price0)
            ),
            Onward),
    min_member(Cheapest-Corner, Onward),
    (   Corner = reach(_, Reached, To),
        From is Nearest + copysign(Distance0, To - Nearest),
        Further is Reached - Gain0,
        Move = Cheapest-move(Slot, From, To, Further)
    ;   envelope_move(Reaches, Slot, Nearest, Cheapest-Corner, Move)
    ).

without_gain(_-move(_, _, _, Gain), Value0, Value) :-
    Value is Value0 - Gain.

%!  cheapest_moves(+Moves, +Need, +Cost0, -Cost, -Changes) is semidet.
%
%   The Slot-Entry pairs of Changes raise the bound by Need, or as far as Moves
%   can. A later change to a slot replaces an earlier one, and only the last
%   may be a part of a move. Fails if something is needed and there is no move.

cheapest_moves(moves(Switches, Slides), Need, Cost0, Cost, Changes) :-
    (   Switches == []
    ->  ( Need =< 0 -> true ; Slides \== [] ),
        slide_changes(Slides, Need, _, Cost0, Cost, Changes)
    ;   findall(Plan, switching_plan(Switches, Slides, Need, Cost0, [], Plan), Plans),
        min_member(Cost-Changes, Plans)
    ).

switching_plan(Switches, Slides, Need, Cost0, Made, Cost-Changes) :-
    slide_changes(Slides, Need, Left, Cost0, Cost, Slid),
    ( Left =< 0 -> true ; Switches == [] ),
    append(Made, Slid, Changes).
switching_plan([_-move(Slot, _, To, Gain)|Switches], Slides, Need, Cost0, Made, Plan) :-
    Need > 0,
    Left is Need - Gain,
    Cost is Cost0 + 1,
    switching_plan(Switches, Slides, Left, Cost, [Slot-To|Made], Plan).

slide_changes(Slides, Need, Left, Cost0, Cost, Changes) :-
    (   Need > 0,
        Slides = [Price-move(Slot, From, To, Gain)|Others]
    ->  Taken is min(Need, Gain),
        (   ( integer(To) ; Taken =:= Gain )
        ->  Entry = To
        ;   Entry is max(min(From, To), min(max(From, To), From + (To - From)*Taken/Gain))
        ),
        Changes = [Slot-Entry|Later],
        Cost1 is Cost0 + Price*Taken,
        Rest is Need - Taken,
        slide_changes(Others, Rest, Left, Cost1, Cost, Later)
    ;   Left = Need,
        Cost = Cost0,
        Changes = []
    ).
