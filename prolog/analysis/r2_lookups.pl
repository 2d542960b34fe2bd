:- module(r2_lookups,
          [ applies/2,                  % ?Case, ?Id
            mentions/2,                 % ?Id, ?Name
            overlap/2                   % ?Id, ?Other
          ]).
:- use_module(library(lists), [append/3, list_to_set/2, member/2]).
:- use_module(r2_boxes, [box_holds/2]).
:- use_module(r2_branch,
              [minimise/3, node_box/2, node_depth/2, unbeatable_score/1, cut_boxes/4, probe_point/4, out_of_budget/1]).
:- use_module(r2_grid, [whole_grid/1]).
:- use_module('../theory/r2_facts', [theory_rule/3]).
:- use_module('../theory/r2_names', [must_be_attribute/1, must_be_rule/1]).
:- use_module('../theory/r2_layout',
              [calendar_slot/4, feature_input/2, feature_slot/4, input_slot/2, named_tests/2, rule_names/2]).
:- use_module('../theory/r2_points', [case_point/2, point_case/2, tidy_point/3]).
:- use_module('../theory/r2_predict', [rule_value/3]).
:- use_module(r2_regions, [region_boxes/3]).

/** <module> Which rules apply, mention an attribute, or overlap
*/

%!  applies(?Case, ?Id) is nondet.
%
%   Case meets the conditions of rule Id. If Case is unbound, each rule gives
%   one such case.

applies(Case, Id) :-
    must_be_rule(Id),
    (   var(Case)
    ->  theory_rule(Id, Conditions, _),
        point_where(Conditions, Found),
        tidy_point(meets_rule(Id), Found, Point),
        point_case(Point, Case)
    ;   case_point(Case, Point),
        theory_rule(Id, _, _),
        meets_rule(Id, Point)
    ).

meets_rule(Id, Point) :-
    once(rule_value(Id, Point, _)).

%!  mentions(?Id, ?Name) is nondet.
%
%   The attribute Name is in the conditions or the model of rule Id, itself
%   or through a concept or a feature.

mentions(Id, Name) :-
    must_be_rule(Id),
    ( var(Name) -> true ; must_be_attribute(Name) ),
    theory_rule(Id, _, _),
    once(rule_names(Id, Direct)),
    findall(Mentioned, ( member(Named, Direct), name_or_input(Named, Mentioned) ), All),
    list_to_set(All, Names),
    ( var(Name) -> member(Name, Names) ; memberchk(Name, Names) ).

name_or_input(Name, Name).
name_or_input(Feature, Name) :-
    (   feature_slot(Feature, Derived, _, _),
        feature_input(Derived, Slot)
    ;   calendar_slot(Feature, _, _, Slot)
    ),
    input_slot(Name, Slot).

%!  overlap(?Id, ?Other) is nondet.
%
%   Id and Other are two different rules, and some case meets the conditions of both.
%
%   @error budget_exhausted(no_case_found(Conditions)), only with features.

overlap(Id, Other) :-
    must_be_rule(Id),
    must_be_rule(Other),
    theory_rule(Id, Own, _),
    theory_rule(Other, Others, _),
    Id \== Other,
    append(Own, Others, Conditions),
    point_where(Conditions, _).

point_where(Conditions, Point) :-
    named_tests(Conditions, Tests),
    region_boxes(Tests, Boxes, _),
    whole_grid(Grid),
    minimise([visit(visit_for_point(Grid)), rules([]), grid(Grid)], Boxes, outcome(End, _, _-Point)),
    (   End == exhausted
    ->  out_of_budget(no_case_found(Conditions))
    ;   Point \== none
    ).

visit_for_point(Grid, Node, Incumbent0, Incumbent, Lower, Parts) :-
    node_box(Node, Box),
    node_depth(Node, Depth),
    Lower is float(Depth),
    (   probe_point(Grid, Box, [], Point),
        box_holds(Box, Point)
    ->  unbeatable_score(Score),
        Incumbent = Score-Point,
        Parts = []
    ;   Incumbent = Incumbent0,
        cut_boxes(none, Depth, Box, Parts)
    ).
