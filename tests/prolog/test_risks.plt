:- use_module(library(plunit)).
:- use_module(car_theory).
:- use_module('../../prolog/analysis/r2_boxes', [box_where/3, derived_box/2]).
:- use_module('../../prolog/analysis/r2_regions', [stated_box/2]).
:- use_module('../../prolog/analysis/r2_risks', [make_claim/2, risk/6]).
:- use_module('../../prolog/analysis/r2_upper_bound', [active_rules/3, every_rule/1]).
:- use_module('../../prolog/theory/r2_layout', [input_slot/2]).

% The search would drop this box for good if it saw no risk, though a larger box often shows the violation first.
may_fall_from_75_to_76(Facts) :-
    use_theory([combination(sum), whole_numbers(year)|Facts]),
    once(input_slot(year, Slot)),
    make_claim([slot(Slot), scale(whole), sign(-1.0), width(12.0), noise(1.0e-8), grid([])], Claim),
    stated_box([], Whole),
    Below is nexttoward(75.0, 0),
    once(box_where([Slot-above(Below), Slot-up_to(76.0)], Whole, Step)),
    derived_box(Step, Box),
    every_rule(Every),
    active_rules(Every, Box, Rules),
    once(risk(Claim, Box, Rules, 1, _, _)).

% As the year rises, this rises where power is above 100, and falls where it is below.
twist([feature(twist, (year - 75.5)*(power - 100)), attribute_domain(twist, numeric(-600, 600, 100), 0)]).

:- begin_tests(whole_steps).

test(rising_step_is_safe, fail) :-
    may_fall_from_75_to_76([theory_rule(1, [], 0 + 1*year), theory_rule(2, [year > 75.5], -0.9)]).
test(test_on_a_moving_feature) :-
    twist(Twist),
    may_fall_from_75_to_76([theory_rule(1, [twist > 10], 2)|Twist]).
test(feature_with_one_range_on_both_sides) :-
    twist(Twist),
    may_fall_from_75_to_76([theory_rule(1, [], 0 + 1*twist)|Twist]).
test(fall_onto_the_low_limit) :-
    may_fall_from_75_to_76([prediction_limits(5, 45), theory_rule(1, [], 10), theory_rule(2, [year > 75.6], -12)]).
test(fall_from_the_high_limit) :-
    may_fall_from_75_to_76([prediction_limits(5, 45), theory_rule(1, [], 40), theory_rule(2, [year =< 75.4], 12)]).

:- end_tests(whole_steps).
