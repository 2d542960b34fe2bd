:- use_module(library(plunit)).
:- use_module('../../prolog/theory/r2_formulas').

:- begin_tests(formulas).

formula(Formula) :-
    member(Operator, [+, -, *, /, **, min, max]),
    member(Arguments, [[x(1), x(2)], [x(1), 2.0], [x(1), -1.0], [x(1), 0.5], [2.0, x(1)], [x(1), x(1)]]),
    Formula =.. [Operator|Arguments].
formula(Formula) :-
    member(Operator, [-, abs, sqrt, exp, log, sin, cos]),
    member(Argument, [x(1), x(1)*x(2)]),
    Formula =.. [Operator, Argument].

interval(span(Low, High, no)) :-
    member(Low-High, [-3.0-2.0, 0.0-4.0, -2.0-(-0.5), 0.25-1.0, 0.0-0.0, 100.0-900.0]).

inside(span(Low, High, _), X) :-
    between(0, 10, Step),
    X is Low + (High - Low)*Step/10.

test(ranges_hold_every_value, forall(formula(Formula))) :-
    forall(( interval(One), interval(Two) ), range_holds(Formula, One, Two)).

range_holds(Formula, One, Two) :-
    (   formula_range(Formula, box(One, Two), range(Low, High, Defined))
    ->  true
    ;   Defined = never
    ),
    forall(( inside(One, X), inside(Two, Y) ),
           (   formula_value(Formula, point(X, Y), Value)
           ->  Defined \== never, Low =< Value, Value =< High
           ;   Defined \== always
           )).

test(derivatives_match_differences, forall(formula(Formula))) :-
    formula_derivative(Formula, 1, Derivative),
    formula_value(Derivative, point(1.3, 0.7), Slope),
    formula_value(Formula, point(1.299999, 0.7), Before),
    formula_value(Formula, point(1.300001, 0.7), After),
    abs(Slope - (After - Before)/2.0e-6) < 1.0e-6.

:- end_tests(formulas).
