:- module(r2_facts,
          [ op(700, xfx, in),
            theory_rule/3,              % ?Id, ?Conditions, ?Model
            effect/2,                   % ?Name, ?Effect
            fallback_rule/1,            % ?Model
            rule_limits/2,              % ?Id, ?Limits
            rule_fit/3,                 % ?Id, ?Coverage, ?MAD
            rule_weight/2,              % ?Id, ?Weight
            combination/1,              % ?Combination
            prediction_limits/2,        % ?Low, ?High
            target/2,                   % ?Name, ?Spread
            attribute_domain/3,         % ?Name, ?Domain, ?StandIn
            seen_missing/1,             % ?Name
            whole_numbers/1,            % ?Name
            lower_case/2,               % ?Letter, ?Lower
            feature/2,                  % ?Name, ?Expression
            concept/2,                  % ?Name, ?Conditions
            example/3,                  % ?Row, ?Case, ?Actual
            target_unit/1,              % -Unit
            prediction_noise/1,         % -Noise
            rounding_margin/2           % +Value, -Margin
          ]).

/** <module> The facts that state a theory

  - theory_rule(Id, Conditions, Model): rules are numbered from 1.
  - effect(Name, Effect) is what `+ effect(Name)` adds, in a rule of a sum that
    has no conditions. Effect is curve(Points), with straight lines between X-Y
    pairs, or levels(Groups), with each level in one Value-Levels pair.
  - fallback_rule(Model) predicts where no rule applies. Its Id in the next
    three facts is `otherwise`.
  - rule_limits(Id, Limits): in the rule's model, a value beyond
    limit(Name, Low, High) counts as that end. `none` leaves a side open.
  - rule_fit(Id, Coverage, MAD): its training rows, and its error on them.
  - rule_weight(Id, Weight): its vote in a mean, if that is not 1.
  - combination(C): `sum`, `best`, `average` or `weighted`.
  - prediction_limits(Low, High), if the prediction is held between them.
  - target(Name, Spread), where a spread is a standard deviation.
  - attribute_domain(Name, Domain, StandIn): Domain is what training saw, as
    numeric(Low, High, Spread), date(Low, High, Spread) or nominal(Levels).
    StandIn takes the place of a missing or unseen value.
  - seen_missing(Name): training saw this number missing.
  - whole_numbers(Name): training saw only whole numbers, or whole days.
  - lower_case(Letter, Lower), for the letters beyond ASCII that the levels need.
  - feature(Name, Expression) and concept(Name, Conditions): the user's names.
    A feature may also be weekday(Date), day_of_year(Date) or hour(Date).
  - example(Row, Case, Actual): rows of a table, if any were given.
*/

:- dynamic
    theory_rule/3, effect/2, fallback_rule/1, rule_limits/2, rule_fit/3, rule_weight/2,
    combination/1, prediction_limits/2, target/2, attribute_domain/3,
    seen_missing/1, whole_numbers/1, lower_case/2, feature/2, concept/2, example/3.

%!  target_unit(-Unit:float) is det.
%
%   What tolerances on predictions are shares of.

target_unit(Unit) :-
    once(target(_, Spread)),
    (   Spread > 0
    ->  Unit is float(Spread)
    ;   Unit = 1.0
    ).

%!  prediction_noise(-Noise:float) is det.
%
%   Predictions that differ by less count as equal. Python's agree to this much.

prediction_noise(Noise) :-
    target_unit(Unit),
    Noise is 1.0e-9*Unit.

%!  rounding_margin(+Value, -Margin:float) is det.
%
%   More than another order of summing can change a prediction near Value.

rounding_margin(Value, Margin) :-
    target_unit(Unit),
    Margin is 1.0e-10*Unit + 1.0e-14*abs(Value).
