:- module(r2_layout,
          [ lay_out_theory/0,
            input_slot/2,               % ?Name, ?Slot
            feature_slot/4,             % ?Name, ?Slot, ?Formula, ?StandIn
            calendar_slot/4,            % ?Name, ?Slot, ?Part, ?Date
            feature_input/2,            % ?Feature, ?Slot
            attribute_slot/2,           % ?Name, ?Slot
            laid_rule/4,                % ?Id, ?Tests, ?Terms, ?Limits
            laid_effect/3,              % ?Id, ?Name, ?Limit
            rule_names/2,               % ?Id, -Names
            named_tests/2,              % +Conditions, -Tests
            slotted_test/2,             % +NamedTest, -Test
            plain_test/2                % +Tests, -Test
          ]).
:- use_module(library(apply), [foldl/4, maplist/3, partition/4]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/3, list_to_set/2, member/2, nth1/3]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(r2_advice, [must_be_spelt_out/1]).
:- use_module(r2_calendar, [calendar_part/1]).
:- use_module(r2_facts,
              [ op(700, xfx, in), theory_rule/3, fallback_rule/1, rule_limits/2, rule_fit/3, combination/1,
                feature/2, concept/2
              ]).
:- use_module(r2_names, [attribute/2, attribute_kind/2, must_be_attribute/1, unknown_name/3]).
:- use_module(r2_levels, [positions_bits/2]).
:- use_module(r2_formulas, [formula_input/2]).
:- use_module(r2_values, [stand_in_entry/2, stated_level/3, stated_number/3]).

/** <module> The theory's facts, laid out for computing

Each column that the theory uses has a slot. The arithmetic features come after
those, and then the calendar parts of dates. A point holds an entry in each slot,
and a box holds a set of entries.

A test is Slot-Check, or unless(Tests) for a negated concept. A check is
above(T), up_to(T), among(Bits), `absent` or `present`.
*/

%!  laid_rule(?Id, ?Tests, ?Terms, ?Limits) is nondet.
%
%   The rules in order of precedence, with the fallback last. A term is
%   Coefficient*Factors, where each factor is Slot-Centre. Limits has a
%   limit(Slot, Low, High) for each slot in Terms.

%!  laid_effect(?Id, ?Name, ?Limit) is nondet.
%
%   The rule adds the curve or the table of Name, besides its terms.

%!  calendar_slot(?Name, ?Slot, ?Part, ?Date) is nondet.
%
%   The feature Name is a calendar_part/1 of the column in the slot Date.

:- dynamic input_slot/2, feature_slot/4, calendar_slot/4, laid_rule/4, laid_effect/3.

%!  lay_out_theory is det.

lay_out_theory :-
    retractall(input_slot(_, _)),
    retractall(feature_slot(_, _, _, _)),
    retractall(calendar_slot(_, _, _, _)),
    retractall(laid_rule(_, _, _, _)),
    retractall(laid_effect(_, _, _)),
    assign_slots,
    findall(Rank-Id, ( theory_rule(Id, _, _), rule_rank(Id, Rank) ), Ranked),
    keysort(Ranked, Ordered),
    forall(( member(_-Id, Ordered) ; Id = otherwise, fallback_rule(_) ), lay_out_rule(Id)).

rule_rank(Id, Rank) :-
    (   combination(best)
    ->  once(rule_fit(Id, _, MAD)),
        Rank is float(MAD)
    ;   Rank = Id
    ).

assign_slots :-
    findall(Name-used,
            (   rule_names(_, Names), member(Name, Names)
            ;   feature(_, Expression), sub_term(Name, Expression), atom(Name)
            ),
            Mentions),
    sort(Mentions, Used),
    findall(Name, ( attribute_kind(Name, _), memberchk(Name-used, Used), \+ feature(Name, _) ), Inputs),
    forall(nth1(Slot, Inputs, Name), assertz(input_slot(Name, Slot))),
    length(Inputs, Count),
    findall(Name-Expression, feature(Name, Expression), Features),
    partition(is_calendar_feature, Features, Calendar, Arithmetic),
    foldl(assign_feature_slot, Arithmetic, Count, Last),
    foldl(assign_calendar_slot, Calendar, Last, _).

is_calendar_feature(Name-Expression) :-
    Expression =.. [Part, Column],
    calendar_part(Part),
    atom(Column),
    ( Part == weekday -> attribute(Name, nominal) ; attribute(Name, numeric) ).

assign_feature_slot(Name-Expression, Previous, Slot) :-
    Slot is Previous + 1,
    expression_formula(Expression, Formula),
    once(stand_in_entry(Name, +(StandIn))),
    assertz(feature_slot(Name, Slot, Formula, StandIn)).

assign_calendar_slot(Name-Expression, Previous, Slot) :-
    Slot is Previous + 1,
    Expression =.. [Part, Column],
    once(input_slot(Column, Date)),
    assertz(calendar_slot(Name, Slot, Part, Date)).

expression_formula(Expression, Formula) :-
    (   number(Expression)
    ->  Formula is float(Expression)
    ;   atom(Expression)
    ->  once(input_slot(Expression, Slot)),
        Formula = x(Slot)
    ;   functor(Expression, Part, 1),
        calendar_part(Part)
    ->  throw(error(domain_error(arithmetic, Expression), context(_, 'a part of a date is a feature by itself')))
    ;   Expression =.. [Operator|Expressions],
        maplist(expression_formula, Expressions, Formulas),
        Formula =.. [Operator|Formulas]
    ).

%!  feature_input(?Feature, ?Slot) is nondet.
%
%   The arithmetic feature in the slot Feature reads the column in Slot.

feature_input(Feature, Slot) :-
    feature_slot(_, Feature, Formula, _),
    formula_input(Formula, Slot).

%!  attribute_slot(?Name, ?Slot) is nondet.

attribute_slot(Name, Slot) :- input_slot(Name, Slot).
attribute_slot(Name, Slot) :- feature_slot(Name, Slot, _, _).
attribute_slot(Name, Slot) :- calendar_slot(Name, Slot, _, _).

%!  rule_names(?Id, -Names) is nondet.
%
%   The columns and features in a rule's conditions and model.

rule_names(Id, Names) :-
    rule_parts(Id, Tests, Terms, Effects),
    findall(Name,
            (   plain_test(Tests, Name-_)
            ;   member(_*Factors, Terms), member(Name-_, Factors)
            ;   member(effect(Name), Effects)
            ),
            Mentions),
    list_to_set(Mentions, Names).

rule_parts(Id, Tests, Terms, Effects) :-
    (   theory_rule(Id, Conditions, Model)
    ;   Id = otherwise, Conditions = [], fallback_rule(Model)
    ),
    named_tests(Conditions, Tests),
    phrase(model_terms(Model), Parts),
    partition(is_effect, Parts, Effects, Terms).

is_effect(effect(_)).

lay_out_rule(Id) :-
    once(rule_parts(Id, NamedTests, NamedTerms, Effects)),
    maplist(slotted_test, NamedTests, Tests),
    maplist(slotted_term, NamedTerms, Terms),
    findall(Limit, ( member(_*Factors, NamedTerms), member(Name-_, Factors), slotted_limit(Id, Name, Limit) ), All),
    sort(All, Limits),
    assertz(laid_rule(Id, Tests, Terms, Limits)),
    forall(member(effect(Name), Effects), lay_out_effect(Id, Tests, Name)).

lay_out_effect(Id, Tests, Name) :-
    must_be_attribute(Name),
    (   combination(sum),
        Tests == [],
        \+ laid_effect(_, Name, _)
    ->  slotted_limit(Id, Name, Limit),
        assertz(laid_effect(Id, Name, Limit))
    ;   Hint = 'an effect is added once, by a rule of a sum that has no conditions',
        throw(error(domain_error(model, effect(Name)), context(_, Hint)))
    ).

%!  slotted_test(+NamedTest, -Test) is semidet.
%
%   Fails for a test on a column that the theory does not use.

slotted_test(Name-Detail, Slot-Detail) :-
    once(attribute_slot(Name, Slot)).
slotted_test(unless(Named), unless(Tests)) :-
    maplist(slotted_test, Named, Tests).

slotted_term(Coefficient*Named, Coefficient*Factors) :-
    maplist(slotted_test, Named, Factors).

slotted_limit(Id, Name, limit(Slot, Low, High)) :-
    once(attribute_slot(Name, Slot)),
    (   rule_limits(Id, Limits),
        memberchk(limit(Name, From, To), Limits)
    ->  true
    ;   From = none, To = none
    ),
    limit_end(From, Name, -1.0e100, Low),
    limit_end(To, Name, 1.0e100, High).

limit_end(none, _, Open, Open) :- !.
limit_end(Value, Name, _, End) :- stated_number(Name, Value, End).

model_terms(Model + effect(Name)) --> !, model_terms(Model), [effect(Name)].
model_terms(Model + Product) --> !, model_terms(Model), product_term(Product, 1.0).
model_terms(Model - Product) --> !, model_terms(Model), product_term(Product, -1.0).
model_terms(Intercept) --> product_term(Intercept, 1.0).

product_term(Product, Sign) -->
    { phrase(product_factors(Product, Size), Factors),
      Coefficient is Sign*Size
    },
    [Coefficient*Factors].

product_factors(Product*Factor, Size) --> !, product_factors(Product, Size), centred_factor(Factor).
product_factors(Size, Size) --> [].

centred_factor(Factor^1) --> !, centred_factor(Factor).
centred_factor(Factor^Power) --> !, { Lower is Power - 1 }, centred_factor(Factor), centred_factor(Factor^Lower).
centred_factor(Name - Value) --> !, { stated_number(Name, Value, Centre) }, [Name-Centre].
centred_factor(Name + Value) --> !, { Centre is -float(Value) }, [Name-Centre].
centred_factor(Name) --> [Name-0.0].

%!  named_tests(+Conditions, -Tests) is det.
%
%   Tests have names where slots will be. Besides what rules hold, a
%   condition may use `<`, `>=` and `=`.

named_tests(Conditions, Tests) :-
    must_be(list, Conditions),
    must_be_spelt_out(Conditions),
    foldl(condition_tests, Conditions, Tests, []).

condition_tests(not(Condition), [Test|Rest], Rest) :-
    !,
    named_tests([Condition], Tests),
    (   Tests = [Name-absent]
    ->  Test = Name-present
    ;   Test = unless(Tests)
    ).
condition_tests(Concept, Tests, Rest) :-
    atom(Concept),
    !,
    (   concept(Concept, Conditions)
    ->  foldl(condition_tests, Conditions, Tests, Rest)
    ;   findall(Known, concept(Known, _), Concepts),
        unknown_name(concept, Concept, Concepts)
    ).
condition_tests(Condition, Tests, Rest) :-
    (   Condition =.. [Operator, Name|Values],
        memberchk(Operator-Values, [missing-[], in-[_], (=)-[_], (>)-[_], (=<)-[_], (>=)-[_], (<)-[_]])
    ->  must_be_attribute(Name),
        once(condition_checks(Condition, Checks)),
        findall(Name-Check, member(Check, Checks), Own),
        append(Own, Rest, Tests)
    ;   domain_error(condition, Condition)
    ).

condition_checks(missing(Name), Checks) :-
    (   attribute(Name, nominal)
    ->  condition_checks(Name = missing(Name), Checks)
    ;   Checks = [absent]
    ).
condition_checks(Name in Levels, [among(Bits)]) :-
    must_be(list, Levels),
    maplist(stated_level(Name), Levels, Positions),
    positions_bits(Positions, Bits).
condition_checks(Name = Value, Checks) :-
    (   attribute(Name, nominal)
    ->  condition_checks(Name in [Value], Checks)
    ;   condition_checks(Name >= Value, [From]),
        condition_checks(Name =< Value, [To]),
        Checks = [From, To, present]
    ).
condition_checks(Name > Value, [above(T)]) :- stated_number(Name, Value, T).
condition_checks(Name =< Value, [up_to(T)]) :- stated_number(Name, Value, T).
condition_checks(Name >= Value, [above(T)]) :- just_below(Name, Value, T).
condition_checks(Name < Value, [up_to(T)]) :- just_below(Name, Value, T).

just_below(Name, Value, Below) :-
    stated_number(Name, Value, Number),
    Below is nexttoward(Number, -1.0e101).

%!  plain_test(+Tests, ?Test) is nondet.
%
%   Test is a Slot-Check in Tests, perhaps under a negation.

plain_test(Tests, Test) :-
    member(Member, Tests),
    (   Member = unless(Negated)
    ->  plain_test(Negated, Test)
    ;   Test = Member
    ).
