:- module(r2_facts,
          [ op(700, xfx, in),
            theory_rule/3,              % ?Id, ?Conditions, ?Model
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
            feature/2,                  % ?Name, ?Expression
            concept/2,                  % ?Name, ?Conditions
            example/3,                  % ?Row, ?Case, ?Actual
            attribute/2,                % ?Name, ?Type
            must_be_attribute/1,        % @Name
            must_be_column/1,           % @Name
            must_be_rule/1,             % @Id
            unknown_name/3,             % +Kind, +Name, +Known
            target_unit/1               % -Unit
          ]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [member/2]).

/** <module> The facts that state a theory

  - theory_rule(Id, Conditions, Model): rules are numbered from 1.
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
  - feature(Name, Expression) and concept(Name, Conditions): the user's names.
  - example(Row, Case, Actual): rows of a table, if any were given.
*/

:- dynamic
    theory_rule/3, fallback_rule/1, rule_limits/2, rule_fit/3, rule_weight/2,
    combination/1, prediction_limits/2, target/2, attribute_domain/3,
    seen_missing/1, whole_numbers/1, feature/2, concept/2, example/3.

%!  attribute(?Name, ?Type) is nondet.
%
%   Name is a column or a feature. Type is `numeric` or `nominal`.

attribute(Name, Type) :-
    (   var(Name)
    ->  true
    ;   must_be_attribute(Name)
    ),
    attribute_domain(Name, Domain, _),
    (   Domain = nominal(_)
    ->  Type = nominal
    ;   Type = numeric
    ).

%!  must_be_attribute(@Name) is det.
%!  must_be_column(@Name) is det.
%
%   @error existence_error(attribute, Name), which suggests a spelling.
%   @error domain_error(column, Name) for a feature where a column must be.

must_be_attribute(Name) :-
    must_be(ground, Name),
    (   attribute_domain(Name, _, _)
    ->  true
    ;   findall(Known, attribute_domain(Known, _, _), Names),
        unknown_name(attribute, Name, Names)
    ).

must_be_column(Name) :-
    must_be_attribute(Name),
    (   feature(Name, _)
    ->  throw(error(domain_error(column, Name), context(_, 'a feature follows from the columns')))
    ;   true
    ).

%!  must_be_rule(@Id) is det.
%
%   Id is unbound, or an integer. A number that no rule has just fails later.

must_be_rule(Id) :-
    (   var(Id)
    ->  true
    ;   must_be(integer, Id)
    ).

%!  unknown_name(+Kind, +Name, +Known:list)
%
%   Throw an existence error, with a known name that is close if there is one.

unknown_name(Kind, Name, Known) :-
    format(string(Text), '~w', [Name]),
    string_lower(Text, Typed),
    member(Other, Known),
    atom(Other),
    string_lower(Other, Meant),
    ( Typed == Meant ; dwim_match(Typed, Meant) ),
    !,
    format(atom(Hint), 'did you mean ~q?', [Other]),
    throw(error(existence_error(Kind, Name), context(_, Hint))).
unknown_name(Kind, Name, _) :-
    existence_error(Kind, Name).

%!  target_unit(-Unit:float) is det.
%
%   What tolerances on predictions are shares of.

target_unit(Unit) :-
    once(target(_, Spread)),
    (   Spread > 0
    ->  Unit is float(Spread)
    ;   Unit = 1.0
    ).
