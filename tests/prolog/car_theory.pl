:- module(car_theory,
          [ use_cars/0,
            use_theory/1,               % +Facts
            near/2                      % +Value, +Expected
          ]).
:- reexport('../../prolog/analysis/r2_queries').
:- use_module(library(lists), [append/3, member/2]).

/** <module> Small theories about cars, whose answers can be worked by hand
*/

use_cars :-
    use_theory([ combination(sum),
                 prediction_limits(5, 45),
                 theory_rule(1, [], 50 - 0.01*weight + 0.5*(year - 76)),
                 rule_limits(1, [limit(weight, 1000, 4400), limit(year, 69, 83)]),
                 theory_rule(2, [weight > 3200, origin in [usa]], 2),
                 theory_rule(3, [imported], 3),
                 theory_rule(4, [missing(weight)], -1)
               ]).

%!  use_theory(+Facts) is det.
%
%   Make Facts the theory, over the columns of the cars.

use_theory(Facts) :-
    forall(( module_property(r2_facts, exports(Exports)),
             member(Name/Arity, Exports),
             functor(Head, Name, Arity),
             predicate_property(r2_facts:Head, dynamic)
           ),
           retractall(r2_facts:Head)),
    append([ target(mpg, 8),
             attribute_domain(weight, numeric(1500, 5000, 800), 3000),
             attribute_domain(year, numeric(70, 82, 4), 76),
             attribute_domain(power, numeric(0, 200, 40), 100),
             attribute_domain(origin, nominal([europe, japan, usa]), usa),
             attribute_domain(sold, date('2020-01-01', '2022-01-01', 200), '2021-01-01'),
             seen_missing(weight),
             concept(imported, [origin in [europe, japan]])
           ], Facts, All),
    forall(member(Fact, All), assertz(r2_facts:Fact)),
    prepare_theory.

near(Value, Expected) :-
    abs(Value - Expected) =< 0.05.
