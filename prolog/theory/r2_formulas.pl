:- module(r2_formulas,
          [ formula_value/3,            % +Formula, +Point, -Value
            formula_range/3,            % +Formula, +Box, -Range
            formula_input/2,            % +Formula, ?Slot
            formula_derivative/3        % +Formula, +Slot, -Derivative
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [max_list/2, member/2, min_list/2]).

:- set_prolog_flag(optimise, true).

/** <module> The arithmetic of features, at a point and over a box

A formula is a float, x(Slot), or an arithmetic operation on formulas. It is
undefined wherever any step is undefined or beyond 1.0e100.
*/

%!  formula_value(+Formula, +Point, -Value:float) is semidet.

formula_value(Number, _, Value) :-
    number(Number),
    !,
    Value = Number.
formula_value(x(Slot), Point, Value) :-
    !,
    arg(Slot, Point, Entry),
    Value is Entry.
formula_value(Formula, Point, Value) :-
    Formula =.. [Operator|Formulas],
    maplist(value_at(Point), Formulas, Arguments),
    step_value(Operator, Arguments, Value),
    abs(Value) =< 1.0e100.

value_at(Point, Formula, Value) :-
    formula_value(Formula, Point, Value).

% An overflow keeps its sign, so that ranges keep theirs.
step_value(Operator, Arguments, Value) :-
    Step =.. [Operator|Arguments],
    \+ is_pole(Step),
    catch(Value is float(Step), error(evaluation_error(Fault), _),
          ( Fault == float_overflow, overflow_value(Step, Value) )).

is_pole(_/Divisor) :- Divisor =:= 0.
is_pole(log(X)) :- X =< 0.
is_pole(Base**Exponent) :- Base =:= 0, Exponent < 0.

overflow_value(X/Y, Value) :- Value is sign(X)*sign(Y)*1.0e101.
overflow_value(X**Y, Value) :- Value is sign(X)**Y*1.0e101.
overflow_value(exp(_), 1.0e101).

%!  formula_range(+Formula, +Box, -Range) is semidet.
%
%   Range is range(Low, High, Defined), which holds every value that Formula
%   takes in Box. Defined is `always` or `partly`. Fails only if Formula is
%   undefined throughout.

formula_range(Number, _, Range) :-
    number(Number),
    !,
    Range = range(Number, Number, always).
formula_range(x(Slot), Box, Range) :-
    !,
    arg(Slot, Box, span(Low, High, _)),
    Range = range(Low, High, always).
formula_range(Formula, Box, Range) :-
    Formula =.. [Operator|Formulas],
    maplist(range_over(Box), Formulas, Ranges),
    step_range(Operator, Ranges, Range).

range_over(Box, Formula, Range) :-
    formula_range(Formula, Box, Range).

% A negative base has a power only at whole exponents, of either sign.
step_range(**, [range(Base, _, _), range(Low, High, _)], Range) :-
    Base < 0,
    Low < High,
    !,
    Range = range(-1.0e100, 1.0e100, partly).
% Any other step is monotone in each argument between the landmarks.
step_range(Operator, Ranges, range(Low, High, Defined)) :-
    findall(Outcome,
            ( maplist(landmark(Operator), Ranges, Arguments),
              (   step_value(Operator, Arguments, Value)
              ->  Outcome = Value
              ;   Outcome = undefined
              )
            ),
            Outcomes),
    findall(Value, ( member(Value, Outcomes), float(Value) ), Values),
    min_list(Values, Least),
    max_list(Values, Most),
    Low is max(Least, -1.0e100),
    High is min(Most, 1.0e100),
    Low =< High,
    (   Values == Outcomes, Low =:= Least, High =:= Most,
        \+ memberchk(range(_, _, partly), Ranges)
    ->  Defined = always
    ;   Defined = partly
    ).

landmark(_, range(Low, _, _), Low).
landmark(_, range(Low, High, _), High) :-
    Low < High.
landmark(Operator, range(Low, High, _), X) :-
    turning_point(Operator, Low, High, X).

turning_point(Operator, Low, High, X) :-
    memberchk(Operator, [/, **, abs, sqrt, log]),
    member(Direction, [-1, 0, 1]),
    X is nexttoward(0.0, Direction),
    Low < X, X < High.
turning_point(Operator, Low, High, X) :-
    memberchk(Operator, [sin, cos]),
    Low < High,
    (   ( High - Low > 2*pi ; abs(Low) > 1.0e6 )
    ->  First = 0, Last = 3
    ;   First is ceiling(2*Low/pi), Last is floor(2*High/pi)
    ),
    between(First, Last, Quarter),
    X is Quarter*pi/2.

%!  formula_input(+Formula, ?Slot) is nondet.

formula_input(x(Input), Slot) :-
    !,
    Slot = Input.
formula_input(Formula, Slot) :-
    compound(Formula),
    arg(_, Formula, Part),
    formula_input(Part, Slot).

%!  formula_derivative(+Formula, +Slot, -Derivative) is det.

formula_derivative(Formula, Slot, Derivative) :-
    (   \+ formula_input(Formula, Slot)
    ->  Derivative = 0.0
    ;   Formula = x(_)
    ->  Derivative = 1.0
    ;   Formula =.. [_|Parts],
        maplist(derivative_along(Slot), Parts, Derivatives),
        once(chain_rule(Formula, Derivatives, Derivative))
    ).

derivative_along(Slot, Formula, Derivative) :-
    formula_derivative(Formula, Slot, Derivative).

chain_rule(_ + _, [DU, DV], DU + DV).
chain_rule(_ - _, [DU, DV], DU - DV).
chain_rule(U * V, [DU, DV], DU*V + U*DV).
chain_rule(_ / V, [DU, 0.0], DU/V).
chain_rule(U / V, [DU, DV], (DU - U/V*DV)/V).
chain_rule(U ** V, [DU, 0.0], V * U**(V - 1.0) * DU).
chain_rule(U ** V, [DU, DV], U**V * (DV*log(U) + V*DU/U)).
chain_rule(min(U, V), [DU, DV], (DU + DV - sign(U - V)*(DU - DV))/2.0).
chain_rule(max(U, V), [DU, DV], (DU + DV + sign(U - V)*(DU - DV))/2.0).
chain_rule(-(_), [DU], -(DU)).
chain_rule(abs(U), [DU], sign(U)*DU).
chain_rule(sqrt(U), [DU], DU/(2.0*sqrt(U))).
chain_rule(exp(U), [DU], exp(U)*DU).
chain_rule(log(U), [DU], DU/U).
chain_rule(sin(U), [DU], cos(U)*DU).
chain_rule(cos(U), [DU], -(sin(U)*DU)).
