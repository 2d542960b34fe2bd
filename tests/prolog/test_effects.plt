:- use_module(library(plunit)).
:- use_module(car_theory).
:- use_module('../../prolog/analysis/r2_rankings', [best_levels/4]).
:- use_module('../../prolog/theory/r2_layout', [input_slot/2]).
:- use_module('../../prolog/theory/r2_levels', [positions_bits/2]).

% Power adds most at 120. Its line falls to 0 at 80 and at 200, and rises again below 80.
use_tariff :-
    use_theory([ combination(sum),
                 theory_rule(1, [], 20 - 0.01*(weight - 3000) + effect(power) + effect(origin)),
                 rule_limits(1, [limit(power, 40, 200)]),
                 effect(power, curve([40-2, 80-0, 120-8, 200-0])),
                 effect(origin, levels([-1-[usa], 3-[europe, japan]]))
               ]).

% Goal is decided within so many boxes.
within_budget(Boxes, Goal) :-
    current_prolog_flag(r2_search_budget, Old),
    setup_call_cleanup(set_prolog_flag(r2_search_budget, Boxes), once(Goal), set_prolog_flag(r2_search_budget, Old)).

:- begin_tests(effects, [setup(use_tariff)]).

test(between_points, Y =:= 23) :- predict([power=100], Y).
test(level_beyond_the_limit, Y =:= 25) :- predict([power=0, origin=japan], Y).
test(look_up, all(Name == [power])) :- effect(Name, curve(_)).
test(mentions, all(Name == [weight, power, origin])) :- mentions(1, Name).
test(why_lists_the_effects, Lines == [ "mpg is predicted as 15.",
                                       "  rule 1 (always) adds 15",
                                       "    the baseline is 20",
                                       "    weight adds -10",
                                       "    origin adds 3",
                                       "    power adds 2",
                                       "    with power held to the limit of 40",
                                       ""
                                     ]) :-
    with_output_to(string(Text), why([weight=4000, power=10, origin=japan])),
    split_string(Text, "\n", "", Lines).
test(bounds_need_no_branch) :-
    within_budget(1, bounds([], Low, High)),
    near(Low, -1),
    near(High, 46).
test(advice_crosses_a_valley, New == [power=110]) :-
    once(counterfactual([power=50], at_least(24.99999), [power], New)).
test(a_level_is_not_changed_in_part, New-Cost == [power=100, origin=europe]-1.0) :-
    within_budget(1, counterfactual([power=100, origin=usa], at_least(26), [origin], New, Cost)).
test(a_curve_that_turns, all(Direction == [increasing, decreasing])) :-
    monotonicity_violation(power, Direction, _, _).

:- end_tests(effects).

:- begin_tests(edited_effects).

use_effect(Conditions, Name, Effect) :-
    use_theory([combination(sum), theory_rule(1, Conditions, 0 + effect(Name)), effect(Name, Effect)]).

test(points_out_of_order, error(domain_error(effect, power))) :- use_effect([], power, curve([2-0, 1-1])).
test(level_left_out, error(domain_error(effect, origin))) :- use_effect([], origin, levels([1-[usa, japan]])).
test(under_a_condition, error(domain_error(model, _))) :- use_effect([year > 75], power, curve([1-0, 2-1])).
test(endless_curve, error(domain_error(bounded_region, power))) :-
    use_effect([], power, curve([1-0, 2-1])),
    bounds([power > 300], _, _).

:- end_tests(edited_effects).

:- begin_tests(many_levels, [setup(use_postcodes)]).

% The level with the number N adds N mod 100, and 50 more if N is a multiple of 7 and the power is high.
use_postcodes :-
    findall(Level, ( between(0, 4999, Number), atom_concat(p, Number, Level) ), Levels),
    findall(Value-Group,
            ( between(0, 99, Value), findall(Level, ( nth0(N, Levels, Level), N mod 100 =:= Value ), Group) ),
            Groups),
    findall(Level, ( nth0(N, Levels, Level), N mod 7 =:= 0 ), Sevens),
    use_theory([ combination(sum),
                 attribute_domain(code, nominal(Levels), p0),
                 theory_rule(1, [], 0 + effect(code)),
                 effect(code, levels(Groups)),
                 theory_rule(2, [code in Sevens, power > 150], 50)
               ]).

test(exact_level, Y =:= 21) :- predict([code=p4321], Y).
test(retyped_level, Y =:= 21) :- predict([code=' P4321'], Y).
test(best_of_a_set, forall(member(Sign-Expected, [1.0-(2^170 + 2^4070), -1.0-(2^3003)]))) :-
    once(input_slot(code, Slot)),
    positions_bits([3003, 69, 170, 4070, 4], Bits),
    best_levels(Slot, Sign, Bits, Best),
    Best =:= Expected.
test(bounds_by_groups) :-
    within_budget(10, bounds([], Low, High)),
    near(Low, 0),
    near(High, 149).
test(no_level_is_enough, fail) :-
    within_budget(10, counterfactual([code=p1], at_least(99.5), [code], _)).

:- end_tests(many_levels).

% Sixty years of dates. Sunday adds 2, and the season peaks at 5 on 29 February.
use_calendar(Slope, Facts) :-
    Weekdays = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'],
    append(Weekdays, ['Sunday'], Week),
    use_theory([ combination(sum),
                 attribute_domain(day, date('1990-01-01', '2050-01-01', 6000), '2020-01-01'),
                 feature(weekday, weekday(day)), attribute_domain(weekday, nominal(Week), 'Monday'),
                 feature(season, day_of_year(day)), attribute_domain(season, numeric(1, 366, 100), 1),
                 feature(hour, hour(day)), attribute_domain(hour, numeric(0, 23, 7), 0),
                 theory_rule(1, [], 0 + Slope*(day - '2020-01-01') + effect(weekday) + effect(season)),
                 rule_limits(1, [limit(day, '1990-01-01', '2050-01-01')]),
                 effect(weekday, levels([0-Weekdays, 2-['Sunday']])),
                 effect(season, curve([1-0, 59-0, 60-5, 61-0, 366-0]))
               | Facts
               ]).

:- begin_tests(calendar, [setup(use_calendar(0, [theory_rule(2, [hour > 7, hour =< 8], 1)]))]).

test(parts_of_a_date, Y =:= 8) :- predict([day='2032-02-29 08:00'], Y).
test(march_is_not_day_60, Y =:= 0) :- predict([day='2023-03-01 07:59'], Y).
test(why_names_the_weekday) :-
    with_output_to(string(Text), why([day='2032-02-29'])),
    once(sub_string(Text, _, _, _, "weekday is 'Sunday'")).
test(mentions_the_date, all(Id == [1, 2])) :- mentions(Id, day).
test(one_hour_in_28_years, Best == [day='2032-02-29 08:00']) :-
    within_budget(20, bounds([day > '2005-01-01'], _, High, _, Best)),
    near(High, 8).
test(no_such_day, fail) :-
    within_budget(1, bounds([day > '2005-01-01', day < '2032-01-01', weekday = 'Sunday', season = 60], _, _)).
test(for_ever) :-
    bounds([day > '2060-03-01'], _, High),
    near(High, 8).
test(advice_waits_for_the_day, New == [day='2032-02-29 08:00']) :-
    within_budget(200, counterfactual([day='2025-06-01'], at_least(7.5), [day], New)).
test(jump_against_a_steep_trend) :-
    use_calendar(100, []),
    within_budget(2000, monotonicity_violation(day, increasing, Before, After)),
    predict(Before, Y1),
    predict(After, Y2),
    Y2 < Y1.

:- end_tests(calendar).

:- begin_tests(whole_days).

% A day loses at most 7, from Sunday 29 February to Monday 1 March.
test(trend_outweighs_the_calendar, fail) :-
    use_calendar(7.5, [whole_numbers(day)]),
    within_budget(1, monotonicity_violation(day, increasing, _, _)).
test(one_day_in_28_years) :-
    use_calendar(6.5, [whole_numbers(day)]),
    monotonicity_violation(day, increasing, Before, _),
    memberchk(Before, [[day='2004-02-29'], [day='2032-02-29']]).
test(common_years_skip_a_day) :-
    use_calendar(8, [whole_numbers(day)]),
    retract(r2_facts:effect(season, _)),
    assertz(r2_facts:effect(season, curve([1-0, 59-5, 61-(-5), 366-0]))),
    prepare_theory,
    monotonicity_violation(day, increasing, Before, _),
    Before = [day=Date],
    once(sub_atom(Date, _, _, 0, '02-28')).

test(across_a_short_february, Case == [day='2023-03-01']) :-
    use_calendar(1, [whole_numbers(day)]),
    bounds([day > '2023-01-01', day < '2024-12-31', season = 61], _, _, Case, _).

:- end_tests(whole_days).
