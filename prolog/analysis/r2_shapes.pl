:- module(r2_shapes,
          [ shape_peak/3,               % +Shape, +Domain, -Entry
            shape_loss/4,               % +Box, +SlotShape, +Entry, -Loss
            nearest_bend/3,             % +Shape, +Entry, -Bend
            shape_checks/4              % +Shape, +Domain, +Slack, -Checks
          ]).
:- use_module(library(lists), [append/3, member/2, min_member/2, reverse/2]).
:- use_module('../theory/r2_effects', [effect_value/3]).

:- set_prolog_flag(optimise, true).

/** <module> How a bound falls away from its peak, along one slot

A bound with Slot-Shape pairs promises that, at every point of its box,

    f  =<  Upper - sum over slots of the shape's loss at the slot's entry.

A shape is one of these:

  - A float, the slope of an affine form. The loss is 0 at one end, and 2*|Slope| at the other.
  - bent(Peak, Points): straight lines between X-Loss pairs, from one end of the span to the other.
  - levels(Sign, Best, Top): the loss is Top less Sign times the slot's table, and 0 at the levels Best.
  - near(Peak, Rate): the loss is Rate times the distance from Peak. This one only guides the choice of a point.
*/

% A contraction that leaves more of a slot's width than this is not worth a new box.
weakest_contraction(0.95).

%!  shape_peak(+Shape, +Domain, -Entry) is det.

shape_peak(bent(Peak, _), _, Peak) :- !.
shape_peak(near(Peak, _), _, Peak) :- !.
shape_peak(levels(_, Best, _), _, Peak) :-
    !,
    Peak is lsb(Best).
shape_peak(Slope, span(Low, High, _), Peak) :-
    ( Slope > 0 -> Peak = High ; Peak = Low ).

%!  shape_loss(+Box, +SlotShape:pair, +Entry, -Loss) is det.

shape_loss(_, _-bent(_, Points), Entry, Loss) :-
    !,
    interpolated_loss(Points, Entry, Loss).
shape_loss(_, _-near(Peak, Rate), Entry, Loss) :-
    !,
    Loss is Rate*abs(Entry - Peak).
shape_loss(_, Slot-levels(Sign, _, Top), Entry, Loss) :-
    !,
    effect_value(Slot, Entry, Value),
    Loss is Top - Sign*Value.
shape_loss(Box, Slot-Slope, Entry, Loss) :-
    arg(Slot, Box, span(Low, High, _)),
    shape_peak(Slope, span(Low, High, _), Peak),
    Loss is 2*Slope*(Peak - Entry)/(High - Low).

interpolated_loss([X0-Loss0|Points], X, Loss) :-
    (   Points = [X1-Loss1|_],
        X > X0
    ->  (   X < X1
        ->  Loss is Loss0 + (Loss1 - Loss0)*(X - X0)/(X1 - X0)
        ;   interpolated_loss(Points, X, Loss)
        )
    ;   Loss = Loss0
    ).

%!  nearest_bend(+Shape, +Entry, -Bend) is semidet.

nearest_bend(bent(_, Points), Entry, Bend) :-
    once(append([_|Bends], [_], Points)),
    findall(Distance-X, ( member(X-_, Bends), Distance is abs(X - Entry) ), Distances),
    min_member(_-Bend, Distances).

%!  shape_checks(+Shape, +Domain, +Slack, -Checks) is det.
%
%   Every entry of Domain with a loss of at most Slack passes Checks. A slope's
%   entries lie within this share of the width from its high end:
%
%       Share = Slack / (2*|Slope|)

shape_checks(levels(_, _, _), _, _, []) :-
    !.
shape_checks(bent(_, Points), span(Low, High, _), Slack, Checks) :-
    !,
    first_within(Points, Slack, First),
    reverse(Points, Backwards),
    first_within(Backwards, Slack, Last),
    weakest_contraction(Weakest),
    (   Last - First < Weakest*(High - Low)
    ->  Rounding is 1.0e-15*(abs(Low) + abs(High)),
        From is First - Rounding,
        To is Last + Rounding,
        Checks = [above(From), up_to(To)]
    ;   Checks = []
    ).
shape_checks(Slope, span(Low, High, _), Slack, Checks) :-
    Fall is 2*abs(Slope),
    weakest_contraction(Weakest),
    (   Slack < Weakest*Fall
    ->  Reach is (High - Low)*Slack/Fall,
        (   Slope > 0
        ->  End is nexttoward(High - Reach, -1.0e300),
            Checks = [above(End)]
        ;   End is Low + Reach,
            Checks = [up_to(End)]
        )
    ;   Checks = []
    ).

first_within([X0-Loss0|Points], Slack, X) :-
    (   Loss0 =< Slack
    ->  X = X0
    ;   Points = [X1-Loss1|_],
        Loss1 =< Slack
    ->  X is X1 + (X0 - X1)*(Slack - Loss1)/(Loss0 - Loss1)
    ;   first_within(Points, Slack, X)
    ).
