:- module(r2_names,
          [ index_names/0,
            attribute_kind/2,           % ?Name, ?Kind
            attribute/2,                % ?Name, ?Type
            must_be_attribute/1,        % @Name
            must_be_column/1,           % @Name
            must_be_rule/1,             % @Id
            unknown_name/3              % +Kind, +Name, +Known
          ]).
:- use_module(library(error), [existence_error/2, must_be/2]).
:- use_module(library(lists), [member/2]).
:- use_module(r2_advice, [must_be_spelt_out/1]).
:- use_module(r2_facts, [attribute_domain/3, feature/2]).

/** <module> Check the names in a query
*/

%!  attribute_kind(?Name, ?Kind) is nondet.
%
%   Kind is `numeric`, `date` or `nominal`. To ask attribute_domain/3 would copy every level.

:- dynamic attribute_kind/2.

%!  index_names is det.

index_names :-
    retractall(attribute_kind(_, _)),
    forall(attribute_domain(Name, Domain, _),
           ( functor(Domain, Kind, _),
             assertz(attribute_kind(Name, Kind))
           )).

%!  attribute(?Name, ?Type) is nondet.
%
%   Name is a column or a feature. Type is `numeric` or `nominal`.

attribute(Name, Type) :-
    (   var(Type)
    ->  true
    ;   must_be(oneof([numeric, nominal]), Type)
    ),
    (   var(Name)
    ->  true
    ;   must_be_attribute(Name)
    ),
    attribute_kind(Name, Kind),
    (   Kind == nominal
    ->  Type = nominal
    ;   Type = numeric
    ).

%!  must_be_attribute(@Name) is det.
%!  must_be_column(@Name) is det.
%
%   @error existence_error(attribute, Name), which suggests a spelling.
%   @error domain_error(column, Name) for a feature where a column must be.

must_be_attribute(Name) :-
    must_be_spelt_out(Name),
    (   attribute_kind(Name, _)
    ->  true
    ;   findall(Known, attribute_kind(Known, _), Names),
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
