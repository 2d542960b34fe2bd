:- module(r2_ceiling,
          [ every_rule/1,               % -Rules
            live_rules/3,               % +Rules0, +Box, -Rules
            value_ceiling/4,            % +Rules, +Sign, +Box, -Ceiling
            value_form//4,              % +Rule, +Scale, +Box, -Centre
            theory_form//5,             % :Measure, +Rules, +Scale, +Box, -Centre
            form_ceiling/4,             % +Centre, +Pulls, +Box, -Ceiling
            form_top/3,                 % +Pulls, +Centre, -Top
            reaching_box/4              % +Ceiling, +Height, +Box0, -Box
          ]).
:- use_module(library(apply), [foldl/4, maplist/3, partition/4]).
:- use_module(library(lists), [append/3, member/2, min_member/2, sum_list/2]).
:- use_module(r2_boxes, [middle_point/2, narrowed_box/3, open_tests/3]).
:- use_module('../theory/r2_facts', [combination/1]).
:- use_module('../theory/r2_formulas', [formula_value/3, formula_range/3, formula_input/2, formula_derivative/3]).
:- use_module('../theory/r2_layout', [feature_slot/4, laid_rule/4, plain_test/2]).
:- use_module('../theory/r2_predict', [rule_vote/2]).
:- use_module(r2_taylor, [polynomial_form//5]).

:- set_prolog_flag(optimise, true).

/** <module> A ceiling on the whole theory, throughout a box

A rule is live(Open, Id-Limits) in a box if it may count there. Open are its
tests that the box leaves undecided, and it is sure if there are none. The
planes of sure rules add up, so that their slopes cancel. An unsure rule is
given whatever is best for the ceiling.

A ceiling is ceiling(Top, Gains, Cut). It is a plane with a Slot-Gain for each
numeric column that tilts it, and Top is its highest corner. Cut is the
Slot-Check or Slot-half that promises most to lower it, or `none`.
*/

:- meta_predicate theory_form(6, +, +, +, -, ?, ?).

%!  every_rule(-Rules) is det.

every_rule(Rules) :-
    findall(live(Tests, Id-Limits), laid_rule(Id, Tests, _, Limits), Rules).

%!  live_rules(+Rules0, +Box, -Rules) is det.

live_rules(Rules0, Box, Rules) :-
    once(combination(Combination)),
    live_rules(Rules0, Combination, Box, uncovered, Rules).

live_rules([], _, _, _, []).
live_rules([live(Tests, Rule)|Rules0], Combination, Box, Cover, Rules) :-
    (   Cover == covered, Rule = otherwise-_
    ->  Rules = []
    ;   open_tests(Tests, Box, Open)
    ->  Rules = [live(Open, Rule)|Rest],
        (   Open \== []
        ->  live_rules(Rules0, Combination, Box, Cover, Rest)
        ;   Combination == best
        ->  Rest = []
        ;   live_rules(Rules0, Combination, Box, covered, Rest)
        )
    ;   live_rules(Rules0, Combination, Box, Cover, Rules)
    ).

%!  value_ceiling(+Rules, +Sign, +Box, -Ceiling) is det.
%
%   A ceiling on Sign times the prediction, before the limits on that.

value_ceiling(Rules, Sign, Box, Ceiling) :-
    theory_form(value_form, Rules, Sign, Box, Centre, Pulls, []),
    form_ceiling(Centre, Pulls, Box, Ceiling).

%!  value_form(+Rule, +Scale, +Box, -Centre)// is det.

value_form(Id-Limits, Scale, Box, Centre) -->
    polynomial_form(Id, Limits, Scale, Box, Centre).

%!  theory_form(:Measure, +Rules, +Scale, +Box, -Centre)// is det.
%
%   Combine the planes that Measure, such as value_form//4, gives for rules.

theory_form(Measure, Rules, Scale, Box, Centre) -->
    (   { combination(sum) }
    ->  summed_form(Rules, Measure, Scale, Box, 0.0, Centre)
    ;   { partition(is_sure, Rules, Sure, Unsure) },
        (   { Unsure == [] }
        ->  mean_form(Sure, Measure, Scale, Box, Centre)
        ;   highest_form(Sure, Unsure, Measure, Scale, Box, Centre)
        )
    ).

is_sure(live([], _)).

summed_form([], _, _, _, Centre, Centre) --> [].
summed_form([live(Open, Rule)|Rules], Measure, Scale, Box, Centre0, Centre) -->
    (   { Open == [] }
    ->  call(Measure, Rule, Scale, Box, Own),
        { Centre1 is Centre0 + Own }
    ;   { unsure_top(Measure, Scale, Box, live(Open, Rule), Middle, Top) }
    ->  { Centre1 is Centre0 + max(Top, 0.0),
          Doubt is abs(Middle) + Top - Middle
        },
        doubted_tests(Open, Doubt)
    ;   { Centre1 = Centre0 }
    ),
    summed_form(Rules, Measure, Scale, Box, Centre1, Centre).

% The most that a rule gives where it applies. Fails if it applies nowhere.
unsure_top(Measure, Scale, Box, live(Open, Rule), Centre, Top) :-
    enclosing_box(Open, Box, Inner),
    call(Measure, Rule, Scale, Inner, Centre, Pulls, []),
    form_top(Pulls, Centre, Top).

enclosing_box([], Box, Box).
enclosing_box([Test|Tests], Box0, Box) :-
    (   Test = unless(_)
    ->  Box1 = Box0
    ;   narrowed_box(Test, Box0, Box1)
    ),
    enclosing_box(Tests, Box1, Box).

doubted_tests([], _) --> [].
doubted_tests([Test|Tests], Doubt) -->
    (   { Test = Slot-Check }
    ->  [Slot-pull(0.0, 0.0, Doubt, Check)]
    ;   { Test = unless(Negated) },
        doubted_tests(Negated, Doubt)
    ),
    doubted_tests(Tests, Doubt).

mean_form(Sure, Measure, Scale, Box, Centre) -->
    { maplist(live_vote, Sure, Votes),
      sum_list(Votes, Total),
      Unit is Scale/Total
    },
    voted_form(Sure, Votes, Measure, Unit, Box, 0.0, Centre).

live_vote(live(_, Id-_), Vote) :-
    rule_vote(Id, Vote).

voted_form([], [], _, _, _, Centre, Centre) --> [].
voted_form([live(_, Rule)|Rules], [Vote|Votes], Measure, Unit, Box, Centre0, Centre) -->
    { Scale is Unit*Vote },
    call(Measure, Rule, Scale, Box, Own),
    { Centre1 is Centre0 + Own },
    voted_form(Rules, Votes, Measure, Unit, Box, Centre1, Centre).

% Neither a choice nor a mean is above the highest of its parts. The cut is
% into that part, or else into the rule that comes nearest to displacing it.
highest_form(Sure, Unsure, Measure, Scale, Box, Top) -->
    { mean_form(Sure, Measure, Scale, Box, Centre, Pulls, []),
      form_top(Pulls, Centre, SureTop),
      findall(Count-Open, ( member(live(Open, _), Unsure), length(Open, Count) ), Counted),
      min_member(_-Fewest, Counted),
      foldl(higher_rule(Measure, Scale, Box), Unsure, SureTop-Fewest, Top-Tests),
      once(plain_test(Tests, Test))
    },
    doubted_tests([Test], 1.0e200).

higher_rule(Measure, Scale, Box, live(Open, Rule), Top0-Tests0, Highest) :-
    (   unsure_top(Measure, Scale, Box, live(Open, Rule), _, Top),
        Top > Top0
    ->  Highest = Top-Open
    ;   Highest = Top0-Tests0
    ).

%!  form_top(+Pulls, +Centre, -Top) is det.
%
%   A quick constant above a form, for which slopes need not cancel.

form_top([], Top, Top).
form_top([_-pull(Gain, _, _, _)|Pulls], Top0, Top) :-
    Top1 is Top0 + abs(Gain)*(1 + 1.0e-14),
    form_top(Pulls, Top1, Top).

%!  form_ceiling(+Centre, +Pulls, +Box, -Ceiling) is det.

form_ceiling(Centre, Pulls0, Box, ceiling(Top, Gains, Cut)) :-
    merged_pulls(Pulls0, Pulls1),
    (   feature_slot(_, _, _, _)
    ->  foldl(column_pulls(Box), Pulls1, Pulls2, []),
        merged_pulls(Pulls2, Pulls)
    ;   Pulls = Pulls1
    ),
    plane_rise(Pulls, 0.0, Rise, Gains, 0.0-none, _-Cut),
    Top is Centre + Rise + 1.0e-14*(abs(Centre) + abs(Rise)).

plane_rise([], Rise, Rise, [], Worst, Worst).
plane_rise([Slot-pull(Gain, Excess, Doubt, Check)|Pulls], Rise0, Rise, Gains, Doubt0-Cut0, Worst) :-
    Rise1 is Rise0 + abs(Gain) + Excess,
    ( Gain =:= 0.0 -> Gains = Others ; Gains = [Slot-Gain|Others] ),
    ( Doubt > Doubt0 -> Worse = Doubt-(Slot-Check) ; Worse = Doubt0-Cut0 ),
    plane_rise(Pulls, Rise1, Rise, Others, Worse, Worst).

% One pull for each slot, with the cut of its most doubtful part.
merged_pulls(Pulls, Merged) :-
    keysort(Pulls, Sorted),
    merged_slots(Sorted, Merged).

merged_slots([], []).
merged_slots([Slot-pull(Gain, Excess, Doubt, Cut)|Pulls], [Slot-Pull|Merged]) :-
    merged_slot(Pulls, Slot, Gain, Excess, Doubt, Doubt, Cut, Pull, Rest),
    merged_slots(Rest, Merged).

merged_slot([Slot-pull(Gain, Excess, Doubt, Cut)|Pulls], Slot, Gain0, Excess0, Doubt0, Most, Cut0, Pull, Rest) :-
    !,
    Gain1 is Gain0 + Gain,
    Excess1 is Excess0 + Excess,
    Doubt1 is Doubt0 + Doubt,
    (   Doubt > Most
    ->  merged_slot(Pulls, Slot, Gain1, Excess1, Doubt1, Doubt, Cut, Pull, Rest)
    ;   merged_slot(Pulls, Slot, Gain1, Excess1, Doubt1, Most, Cut0, Pull, Rest)
    ).
merged_slot(Rest, _, Gain, Excess, Doubt, _, Cut, pull(Gain, Excess, Doubt, Cut), Rest).

% A feature's gain passes to its columns by the mean value theorem, if that
% loses less than to give the feature its highest value.
column_pulls(Box, Slot-pull(Gain, Excess0, Doubt0, Cut), [Slot-Pull|Pulls], Rest) :-
    (   Gain =\= 0.0,
        feature_slot(_, Slot, Formula, _)
    ->  (   arg(Slot, Box, span(Low, High, no)),
            Rate is 2*Gain/max(High - Low, 1.0e-100),
            abs(Rate) < 1.0e100,
            tangent_pulls(Formula, Box, Rate, Value, Tangent, Error),
            Error < abs(Gain)
        ->  Excess is Excess0 + Rate*(Value - (Low + High)/2),
            Doubt = Doubt0,
            append(Tangent, Rest, Pulls)
        ;   Excess is Excess0 + abs(Gain),
            Doubt is Doubt0 + abs(Gain),
            Pulls = Rest
        ),
        Pull = pull(0.0, Excess, Doubt, Cut)
    ;   Pull = pull(Gain, Excess0, Doubt0, Cut),
        Pulls = Rest
    ).

tangent_pulls(Formula, Box, Rate, Value, Pulls, Error) :-
    formula_range(Formula, Box, range(_, _, always)),
    middle_point(Box, Middle),
    formula_value(Formula, Middle, Value),
    setof(Input, formula_input(Formula, Input), Inputs),
    maplist(tangent_pull(Formula, Box, Rate), Inputs, Pulls),
    findall(Excess, member(_-pull(_, Excess, _, _), Pulls), Excesses),
    sum_list(Excesses, Error).

tangent_pull(Formula, Box, Rate, Input, Input-pull(Gain, Excess, Excess, half)) :-
    arg(Input, Box, span(Low, High, _)),
    formula_derivative(Formula, Input, Derivative),
    formula_range(Derivative, Box, range(Least, Most, always)),
    Gain is Rate*(Least + Most)*(High - Low)/4,
    Excess is abs(Rate)*(Most - Least)*(High - Low)/4.

%!  reaching_box(+Ceiling, +Height, +Box0, -Box) is semidet.
%
%   Box holds all of Box0 where the ceiling reaches Height.

reaching_box(ceiling(Top, Gains, _), Height, Box0, Box) :-
    Spare is Top - Height,
    Spare >= 0,
    foldl(reaching_slot(Spare), Gains, Box0, Box).

reaching_slot(Spare, Slot-Gain, Box0, Box) :-
    (   Spare < 1.9*abs(Gain)
    ->  arg(Slot, Box0, span(Low, High, _)),
        Reach is (High - Low)*Spare/(2*abs(Gain)),
        (   Gain > 0
        ->  End is nexttoward(High - Reach, -1.0e101), Check = above(End)
        ;   End is Low + Reach, Check = up_to(End)
        ),
        narrowed_box(Slot-Check, Box0, Box)
    ;   Box = Box0
    ).
