:- use_module(library(plunit)).
:- use_module(car_theory).

with_budget(Budget, Goal) :-
    current_prolog_flag(r2_search_budget, Old),
    setup_call_cleanup(set_prolog_flag(r2_search_budget, Budget), Goal, set_prolog_flag(r2_search_budget, Old)).

:- begin_tests(bounds, [setup(use_cars)]).

bounded([], 5, 41).
bounded([weight > 3500, imported], 6, 21).
bounded([weight = 3000, year = 76, not(imported)], 20, 20).
bounded([weight >= 3000, weight < 3200, year = 76, origin = usa], 18, 20).
bounded([missing(weight), year > 80], 21, 25).
bounded([weight > 9000, origin = usa], 5, 11).
bounded([weight > 1000, weight =< 2000, year =< 70], 27, 40).
bounded([power > 100], 5, 41).

test(worked_by_hand, forall(bounded(Region, Least, Most))) :-
    bounds(Region, Low, High),
    Low =< Least + 1.0e-9, near(Low, Least),
    High >= Most - 1.0e-9, near(High, Most).
test(cases_give_unused_columns_too) :-
    bounds([power > 150], _, _, Case, _),
    memberchk(power=Power, Case),
    Power > 150.
test(empty, [forall(member(Name, [weight, power])), fail]) :- bounds([Name > 100, Name < 50], _, _).
test(unknown_level, error(existence_error(level, jappan))) :- bounds([origin in [jappan]], _, _).
test(unknown_attribute, error(existence_error(attribute, mass))) :- bounds([mass > 1], _, _).
test(unknown_concept, error(existence_error(concept, importde))) :- bounds([importde], _, _).
test(order_of_levels, error(type_error(numeric_attribute, origin))) :- bounds([origin > 1], _, _).
test(no_condition, error(domain_error(condition, _))) :- bounds([like(weight, 3)], _, _).
test(budget_leaves_sound_bounds) :-
    catch(with_budget(1, bounds([year > 80], _, _)), error(budget_exhausted(bounds(Low, High)), _), true),
    Low =< 10, High >= 41.

:- end_tests(bounds).

:- begin_tests(counterfactual, [setup(use_cars)]).

test(cheapest_first, Cases == [ [weight=3000, origin=europe],
                                [weight=3000, origin=japan]
                              ]) :-
    findall(Case, counterfactual([weight=3000, origin=usa], at_least(22), [origin], Case), Cases).
test(number_before_level, [Names == [weight, year, origin, origin]]) :-
    Case = [weight=3000, year=76, origin=usa],
    findall(Name, ( counterfactual(Case, at_least(21.5), [origin, year, weight], New),
                    subtract(New, Case, [Name=_])
                  ), Names).
test(cost_in_spreads) :-
    once(counterfactual([weight=3000], at_least(28), [weight], New, Cost)),
    New = [weight=Weight],
    Weight =< 2200, abs(Cost - 1) < 0.001.
test(already_there, all(New == [[weight=3000]])) :- counterfactual([weight=3000], at_most(25), [weight], New).
test(filling_in_is_free, New-Cost == [weight=3000]-0.0) :-
    once(counterfactual([], at_least(19.5), [weight], New, Cost)).
test(out_of_reach, fail) :- counterfactual([weight=3000], at_least(30), [year, origin], _).
test(beyond_the_limit, fail) :- counterfactual([], at_most(4), [weight, year], _).
test(nothing_allowed, fail) :- counterfactual([], at_least(30), [], _).
test(no_goal, error(domain_error(_, 30))) :- counterfactual([], 30, [weight], _).
test(misspelt, error(existence_error(attribute, yaer))) :- counterfactual([], at_least(1), [yaer], _).
test(budget, error(budget_exhausted(counterfactual(_, cost_at_least(_))))) :-
    with_budget(1, counterfactual([weight=4000], at_least(30), [weight, origin], _)).

:- end_tests(counterfactual).

:- begin_tests(monotonicity, [setup(use_cars)]).

test(every_violation, all(Name-Way == [weight-increasing, weight-decreasing, year-decreasing])) :-
    monotonicity_violation(Name, Way, _, _).
test(jump, [nondet]) :-
    monotonicity_violation(weight, decreasing, Case1, Case2),
    memberchk(weight=Low, Case1), memberchk(weight=High, Case2),
    Low =< 3200, 3200 < High,
    predict(Case1, Y1), predict(Case2, Y2),
    Y1 < Y2.
test(unused_column, fail) :- monotonicity_violation(power, increasing, _, _).
test(levels_have_no_order, error(type_error(numeric_attribute, origin))) :- monotonicity_violation(origin, _, _, _).
test(no_direction, error(_)) :- monotonicity_violation(weight, up, _, _).
test(budget_is_no_proof, error(budget_exhausted(no_violation_found(weight, decreasing)))) :-
    with_budget(1, monotonicity_violation(weight, decreasing, _, _)).

:- end_tests(monotonicity).

:- begin_tests(special_theories).

summed(Facts) :-
    use_theory([combination(sum)|Facts]).

ratio(Facts) :-
    summed([feature(ratio, power / weight), attribute_domain(ratio, numeric(0, 0.14, 0.02), 0.03)|Facts]).

test(narrow_dip, [setup(summed([ theory_rule(1, [], 0 + 1*power),
                                 theory_rule(2, [power > 50, power =< 50.000001, year > 81.99999], -0.001)
                               ])),
                  nondet]) :-
    monotonicity_violation(power, increasing, Case1, Case2),
    predict(Case1, Y1), predict(Case2, Y2),
    Y1 > Y2.
test(short_dip_is_found_soon, [setup(summed([theory_rule(1, [], 0 + 1*weight + 1*year + 1*(power - 2)^2)]))]) :-
    with_budget(20, once(monotonicity_violation(power, increasing, _, _))).
test(slope_that_touches_zero, [setup(summed([theory_rule(1, [], 0 + 0.001*(power - 70)^3)])), fail]) :-
    monotonicity_violation(power, increasing, _, _).
test(dip_hidden_by_a_limit, [setup(summed([theory_rule(1, [], 0 + 1*(year - 72)^2), prediction_limits(5, 99)])),
                             fail]) :-
    monotonicity_violation(year, increasing, _, _).
test(monotone_through_a_feature, [setup(ratio([theory_rule(1, [], 0 + 90*ratio), theory_rule(2, [ratio > 0.05], 2)])),
                                  all(Name-Way == [weight-increasing, power-decreasing])]) :-
    monotonicity_violation(Name, Way, _, _).
test(undefined_at_zero, [setup(summed([ feature(logarithm, log(power)),
                                        attribute_domain(logarithm, numeric(0, 5, 1), 4),
                                        theory_rule(1, [], 0 + 1*logarithm)
                                      ])),
                         all(Case == [[power=0]])]) :-
    monotonicity_violation(power, increasing, Case, _).
test(overlap_follows_features, [setup(ratio([ theory_rule(1, [ratio > 0.1], 1),
                                              theory_rule(2, [weight > 2100], 1),
                                              theory_rule(3, [weight > 1900], 1)
                                            ])),
                                all(Other == [3])]) :-
    overlap(1, Other).
test(mentions_follows_features, [setup(ratio([theory_rule(1, [ratio > 0.1], 1)])),
                                 all(Name == [ratio, power, weight])]) :-
    mentions(1, Name).
test(a_case_holds_no_feature, [setup(ratio([theory_rule(1, [], 1)])), error(domain_error(column, ratio))]) :-
    predict([ratio=1], _).
test(endless_region, [setup(summed([theory_rule(1, [], 0 + 1*power)])), error(domain_error(bounded_region, power))]) :-
    bounds([power > 300], _, _).
test(dates_are_dates, [setup(summed([theory_rule(1, [sold > '2021-06-30'], 1)])), New == [sold='2021-06-30 00:01']]) :-
    once(counterfactual([sold=date(2021, 1, 1)], at_least(1), [sold], New)).

:- end_tests(special_theories).

:- begin_tests(given_answers, [setup(use_cars)]).

given(monotonicity_violation(weight, decreasing, [origin=usa], _)).
given(monotonicity_violation(power, increasing, _, [_|_])).
given(bounds([], 5, _)).
given(bounds([], _, 41, _, _)).
given(bounds([], _, _, _, [origin=japan|_])).
given(counterfactual([weight=3000], at_least(28), [weight], [weight=2000])).
given(counterfactual([weight=3000], at_least(28), [weight], _, 1)).

test(are_refused, [forall(given(Goal)), error(uninstantiation_error(_))]) :- call(Goal).
test(prediction_is_a_number) :- predict([weight=3000], 20).
test(other_prediction, fail) :- predict([weight=3000], 20.001).
test(prediction_is_no_word, error(type_error(number, high))) :- predict([weight=3000], high).
test(part_of_a_case, error(instantiation_error)) :- applies([weight=_], 2).
test(open_case, error(instantiation_error)) :- applies([weight=4000|_], 2).
test(unknown_type, error(_)) :- attribute(weight, numerical).

:- end_tests(given_answers).

:- begin_tests(whole_numbers).

whole(Facts) :-
    use_theory([combination(sum), whole_numbers(year), whole_numbers(power), whole_numbers(sold)|Facts]).

% One more year gains 1 for a cost of 0.25, and weight gains 1 for 0.3125.
year_or_weight :-
    whole([theory_rule(1, [], 0 + 1*(year - 76) + 0.004*(weight - 3000))]).

test(rest_is_cheaper_than_rounding_up, [setup(year_or_weight)]) :-
    once(counterfactual([year=76, weight=3000], at_least(2.1), [year, weight], New, Cost)),
    New = [year=78, weight=_],
    abs(Cost - 0.53125) < 0.001.
test(rounding_up_is_cheaper, [setup(year_or_weight), New == [year=79, weight=3000]]) :-
    once(counterfactual([year=76, weight=3000], at_least(2.9), [year, weight], New)).
test(branches_on_the_fraction, [setup(year_or_weight)]) :-
    with_budget(4, once(counterfactual([year=76, weight=3000], at_least(2.1), [year, weight], _))).
test(goal_on_a_whole_number, [setup(year_or_weight), New == [year=78]]) :-
    once(counterfactual([year=76], at_least(2), [year], New)).
test(own_fraction_may_stay, [setup(year_or_weight)]) :-
    once(counterfactual([year=76.5, weight=3000], at_least(0.6), [year, weight], New)),
    New = [year=76.5, weight=_].
test(stated_fraction, [setup(year_or_weight)]) :-
    bounds([year = 76.5, weight = 3000], Low, High),
    near(Low, 0.5), near(High, 0.5).
test(unused_column_is_whole_too, [setup(year_or_weight), Power == 151]) :-
    bounds([power > 150], _, _, Case, _),
    memberchk(power=Power, Case).
test(whole_days, [setup(whole([theory_rule(1, [sold > '2021-06-30'], 1)])), New == [sold='2021-07-01']]) :-
    once(counterfactual([sold=date(2021, 1, 1)], at_least(1), [sold], New)).

dip_between_years :-
    whole([theory_rule(1, [], 0 + 1*year), theory_rule(2, [year > 75.2, year =< 75.8], -50)]).

test(no_violation_between, [setup(dip_between_years), fail]) :- monotonicity_violation(year, increasing, _, _).
test(no_advice_between, [setup(dip_between_years), fail]) :- counterfactual([year=76], at_most(60), [year], _).
test(no_overlap_between, [setup(dip_between_years), fail]) :- overlap(1, 2).
test(slope_makes_up_for_a_jump, [setup(whole([theory_rule(1, [], 0 + 1*year), theory_rule(2, [year > 75.5], -0.9)])),
                                 fail]) :-
    monotonicity_violation(year, increasing, _, _).
test(one_step_among_many, [setup(whole([theory_rule(1, [], 0 + 1*power), theory_rule(2, [power > 130.5], -1.1)])),
                           all(Cases == [[power=130]-[power=131]])]) :-
    monotonicity_violation(power, increasing, Case1, Case2),
    Cases = Case1-Case2.

:- end_tests(whole_numbers).
