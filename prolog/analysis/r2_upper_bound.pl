:- module(r2_upper_bound,
          [ every_rule/1,               % -Rules
            active_rules/3,             % +Rules0, +Box, -Rules
            rule_uses/2,                % +Rule, +Slot
            slot_counts/2,              % +Slot, +Rules
            prediction_bound/4,         % +Rules, +Sign, +Box, -Bound
            value_form//4,              % +Rule, +Scale, +Box, -Centre
            theory_form//5              % :RuleForm, +Rules, +Scale, +Box, -Centre
          ]).
:- use_module(library(apply), [foldl/4, maplist/3, partition/4]).
:- use_module(library(lists), [member/2, min_member/2, sum_list/2]).
:- use_module(r2_affine, [interval_bound/3]).
:- use_module(r2_boxes, [narrowed_box/3, open_tests/3]).
:- use_module(r2_effect_bounds, [effects_bound/5]).
:- use_module(r2_taylor, [polynomial_form//5]).
:- use_module('../theory/r2_effects', [effect_slot/2]).
:- use_module('../theory/r2_facts', [combination/1]).
:- use_module('../theory/r2_layout', [laid_rule/4, plain_test/2]).
:- use_module('../theory/r2_predict', [rule_vote/2]).

:- set_prolog_flag(optimise, true).

/** <module> An upper bound on the whole theory, throughout a box

This is the bounding step of branch and bound. Each rule gives an affine form
(see r2_affine), and this module combines them as the theory combines rules.
The effects come on top (see r2_effect_bounds). A lower bound is an upper bound
on minus the prediction.

A rule that may count somewhere in a box is active(Open, Id-Limits) there. Open
are its tests that the box leaves undecided. The rule is _certain_ if there are
none, and otherwise _undecided_. The nonterminals below describe the list of a
form's deviations, and give its centre as an argument.
*/

:- meta_predicate theory_form(6, +, +, +, -, ?, ?).

% Until it is known which rules count, no other cut can help. So the cut that
% tells gets an overestimate above any real one.
overriding_overestimate(1.0e200).

%!  every_rule(-Rules) is det.
%
%   The rules that are active before any box is known.

every_rule(Rules) :-
    findall(active(Tests, Id-Limits), laid_rule(Id, Tests, _, Limits), Rules).

%!  active_rules(+Rules0, +Box, -Rules) is det.
%
%   Rules0 are active in a box that holds Box. A rule drops out if a test is
%   false throughout Box. A certain rule also rules out the fallback, and all
%   later rules if only the best one counts.

active_rules(Rules0, Box, Rules) :-
    once(combination(Combination)),
    active_rules(Rules0, Combination, Box, uncovered, Rules).

active_rules([], _, _, _, []).
active_rules([active(Tests, Rule)|Rules0], Combination, Box, Cover, Rules) :-
    (   Cover == covered,
        Rule = otherwise-_
    ->  Rules = []
    ;   open_tests(Tests, Box, Open)
    ->  Rules = [active(Open, Rule)|Rest],
        (   Open \== []
        ->  active_rules(Rules0, Combination, Box, Cover, Rest)
        ;   Combination == best
        ->  Rest = []
        ;   active_rules(Rules0, Combination, Box, covered, Rest)
        )
    ;   active_rules(Rules0, Combination, Box, Cover, Rules)
    ).

%!  rule_uses(+Rule, +Slot) is semidet.
%!  slot_counts(+Slot, +Rules) is semidet.
%
%   The active rule has the slot in its open tests or its terms. A slot counts
%   if one of Rules uses it, or if it has an effect.

rule_uses(active(Open, _-Limits), Slot) :-
    once(( plain_test(Open, Slot-_) ; memberchk(limit(Slot, _, _), Limits) )).

slot_counts(Slot, Rules) :-
    once(( effect_slot(Slot, _) ; member(Rule, Rules), rule_uses(Rule, Slot) )).

%!  prediction_bound(+Rules, +Sign, +Box, -Bound) is det.
%
%   Bound is above Sign times the prediction, before the limits on that.

prediction_bound(Rules, Sign, Box, Bound) :-
    theory_form(value_form, Rules, Sign, Box, Centre, Deviations, []),
    effects_bound(Centre, Deviations, Sign, Box, Bound).

%!  value_form(+Rule, +Scale, +Box, -Centre)// is det.
%
%   A form above Scale times the rule's model.

value_form(Id-Limits, Scale, Box, Centre) -->
    polynomial_form(Id, Limits, Scale, Box, Centre).

%!  theory_form(:RuleForm, +Rules, +Scale, +Box, -Centre)// is det.
%
%   Combine the forms that RuleForm, such as value_form//4, gives for Rules.

theory_form(RuleForm, Rules, Scale, Box, Centre) -->
    (   { combination(sum) }
    ->  sum_form(Rules, RuleForm, Scale, Box, 0.0, Centre)
    ;   { partition(is_certain, Rules, Certain, Undecided) },
        (   { Undecided == [] }
        ->  mean_form(Certain, RuleForm, Scale, Box, Centre)
        ;   maximum_form(Certain, Undecided, RuleForm, Scale, Box, Centre)
        )
    ).

is_certain(active([], _)).

%!  sum_form(+Rules, :RuleForm, +Scale, +Box, +Centre0, -Centre)// is det.
%
%   An undecided rule adds either its model or nothing. So
%
%       sum  =<  sum of the certain rules' forms
%              + sum over undecided rules of max(0, the rule's upper bound)

sum_form([], _, _, _, Centre, Centre) --> [].
sum_form([active(Open, Rule)|Rules], RuleForm, Scale, Box, Centre0, Centre) -->
    (   { Open == [] }
    ->  call(RuleForm, Rule, Scale, Box, RuleCentre),
        { Centre1 is Centre0 + RuleCentre }
    ;   { undecided_bound(RuleForm, Scale, Box, active(Open, Rule), RuleCentre, Upper) }
    ->  { Centre1 is Centre0 + max(Upper, 0.0),
          Radius is Upper - RuleCentre,
          Overestimate is abs(RuleCentre) + Radius
        },
        cuts_at_tests(Open, Overestimate)
    ;   { Centre1 = Centre0 }
    ),
    sum_form(Rules, RuleForm, Scale, Box, Centre1, Centre).

% The most that a rule gives where it applies. Fails if it applies nowhere.
undecided_bound(RuleForm, Scale, Box, active(Open, Rule), Centre, Upper) :-
    enclosing_box(Open, Box, Inner),
    call(RuleForm, Rule, Scale, Inner, Centre, Deviations, []),
    interval_bound(Deviations, Centre, Upper).

% A negated concept holds on no single box, so it narrows nothing.
enclosing_box([], Box, Box).
enclosing_box([Test|Tests], Box0, Box) :-
    (   Test = unless(_)
    ->  Box1 = Box0
    ;   narrowed_box(Test, Box0, Box1)
    ),
    enclosing_box(Tests, Box1, Box).

% Deviations that add nothing to a form, and only propose the tests as cuts.
cuts_at_tests([], _) --> [].
cuts_at_tests([Test|Tests], Overestimate) -->
    (   { Test = Slot-Check }
    ->  [Slot-deviation(0.0, 0.0, Overestimate, Check)]
    ;   { Test = unless(Negated) },
        cuts_at_tests(Negated, Overestimate)
    ),
    cuts_at_tests(Tests, Overestimate).

%!  mean_form(+Certain, :RuleForm, +Scale, +Box, -Centre)// is det.
%
%       mean  =<  sum over rules of (Vote / all votes) * the rule's form
%
%   Where only the best rule counts, it is the one certain rule.

mean_form(Certain, RuleForm, Scale, Box, Centre) -->
    { maplist(active_vote, Certain, Votes),
      sum_list(Votes, AllVotes),
      ScalePerVote is Scale/AllVotes
    },
    weighted_forms(Certain, Votes, RuleForm, ScalePerVote, Box, 0.0, Centre).

active_vote(active(_, Id-_), Vote) :-
    rule_vote(Id, Vote).

weighted_forms([], [], _, _, _, Centre, Centre) --> [].
weighted_forms([active(_, Rule)|Rules], [Vote|Votes], RuleForm, ScalePerVote, Box, Centre0, Centre) -->
    { Scale is ScalePerVote*Vote },
    call(RuleForm, Rule, Scale, Box, RuleCentre),
    { Centre1 is Centre0 + RuleCentre },
    weighted_forms(Rules, Votes, RuleForm, ScalePerVote, Box, Centre1, Centre).

%!  maximum_form(+Certain, +Undecided, :RuleForm, +Scale, +Box, -Upper)// is det.
%
%   Neither a choice nor a mean is above the highest of its parts:
%
%       prediction  =<  max(bound on the certain rules' mean, each undecided rule's bound)
%
%   The form is that constant. Its cut is a test of the highest rule or, if the
%   certain rules are highest, of the rule with the fewest open tests.

maximum_form(Certain, Undecided, RuleForm, Scale, Box, Upper) -->
    { mean_form(Certain, RuleForm, Scale, Box, Centre, Deviations, []),
      interval_bound(Deviations, Centre, CertainUpper),
      fewest_open_tests(Undecided, Fewest),
      foldl(higher_rule(RuleForm, Scale, Box), Undecided, CertainUpper-Fewest, Upper-Tests),
      once(plain_test(Tests, Test)),
      overriding_overestimate(Overestimate)
    },
    cuts_at_tests([Test], Overestimate).

fewest_open_tests(Rules, Fewest) :-
    findall(Count-Open, ( member(active(Open, _), Rules), length(Open, Count) ), Counted),
    min_member(_-Fewest, Counted).

higher_rule(RuleForm, Scale, Box, active(Open, Rule), Upper0-Tests0, Highest) :-
    (   undecided_bound(RuleForm, Scale, Box, active(Open, Rule), _, Upper),
        Upper > Upper0
    ->  Highest = Upper-Open
    ;   Highest = Upper0-Tests0
    ).
