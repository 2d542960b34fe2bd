:- use_module(library(plunit)).
:- use_module(car_theory).

:- begin_tests(predict, [setup(use_cars)]).

test(rules_add_up, Y =:= 14) :- predict([weight=4000, year=80, origin=usa], Y).
test(threshold_is_on_the_lower_side, Y =:= 18) :- predict([weight=3200], Y).
test(left_out_is_missing, Y =:= 19) :- predict([], Y).
test(nan_is_missing, Y =:= 19) :- NaN is nan, predict([weight=NaN], Y).
test(stand_in_is_not_missing, Y =:= 20) :- predict([weight=3000], Y).
test(unseen_level, Y =:= 12) :- predict([weight=4000, origin=mars], Y).
test(rule_limit, Y =:= 8) :- predict([weight=1.0e7], Y).
test(prediction_limit, Y =:= 45) :- predict([weight=0, year=90, origin=japan], Y).

test(misspelt, throws(error(existence_error(attribute, wieght), context(_, 'did you mean weight?')))) :-
    predict([wieght=1], _).
test(no_number, error(type_error(number, heavy))) :- predict([weight=heavy], _).
test(no_arithmetic, error(type_error(number, pi))) :- predict([weight=pi], _).
test(infinite, error(domain_error(_, _))) :- Inf is inf, predict([weight=Inf], _).
test(unbound_value, error(instantiation_error)) :- predict([origin=_], _).
test(unbound_case, error(instantiation_error)) :- predict(_, _).
test(no_pair, error(type_error(_, weight-1))) :- predict([weight-1], _).
test(twice, error(domain_error(case, _))) :- predict([weight=1, weight=2], _).
test(no_date, error(type_error(iso_date, soon))) :- predict([sold=soon], _).

test(why_tells_every_limit, Lines == [ "mpg is predicted as 45.",
                                       "  rule 1 (always) adds 43.5",
                                       "    the baseline is 50",
                                       "    weight adds -10",
                                       "    year adds 3.5",
                                       "    with weight held to the limit of 1000",
                                       "    with year held to the limit of 83",
                                       "  rule 3 (imported) adds 3",
                                       "  the rules give 46.5, which is held to the limit of 45",
                                       ""
                                     ]) :-
    with_output_to(string(Text), why([weight=0, year=90, origin=japan])),
    split_string(Text, "\n", "", Lines).

:- end_tests(predict).

:- begin_tests(combinations).

rivals(Combination) :-
    use_theory([ combination(Combination),
                 theory_rule(1, [weight > 2000], 10), rule_fit(1, 9, 3),
                 theory_rule(2, [weight > 3000], 20), rule_fit(2, 9, 1), rule_weight(2, 3),
                 fallback_rule(30)
               ]).

test(lowest_mad, [setup(rivals(best)), Y =:= 20]) :- predict([weight=4000], Y).
test(votes, [setup(rivals(weighted)), Y =:= 17.5]) :- predict([weight=4000], Y).
test(fallback, [setup(rivals(weighted)), Y =:= 30]) :- predict([weight=1600], Y).
test(why_names_the_loser, setup(rivals(best))) :-
    with_output_to(string(Text), why([weight=4000])),
    once(sub_string(Text, _, _, _, "rule 1 (weight > 2000) applies, but has a higher MAD")).
test(why_names_the_fallback, setup(rivals(best))) :-
    with_output_to(string(Text), why([weight=1600])),
    once(sub_string(Text, _, _, _, "otherwise (no rule applies) adds 30")).

:- end_tests(combinations).

:- begin_tests(lookups, [setup(use_cars)]).

test(rules_of_a_case, all(Id == [1, 3, 4])) :- applies([origin=japan], Id).
test(case_for_a_rule, [nondet]) :- applies(Case, 2), applies(Case, 2), memberchk(origin=usa, Case).
test(no_such_rule, fail) :- applies([], 9).
test(no_rule_number, error(type_error(integer, two))) :- applies([], two).
test(rules_of_an_attribute, all(Id == [2, 3])) :- mentions(Id, origin).
test(attributes_of_a_rule, all(Name == [weight, year])) :- mentions(1, Name).
test(unused_attribute, fail) :- mentions(_, power).
test(misspelt_attribute, error(existence_error(attribute, yaer))) :- mentions(_, yaer).
test(overlaps, all(Other == [1])) :- overlap(2, Other).
test(overlaps_backwards, all(Id == [1, 4])) :- overlap(Id, 3).

:- end_tests(lookups).
