:- module(r2_taylor,
          [ forget_expansions/0,
            polynomial_form//5          % +Key, +Limits, +Scale, +Box, -Centre
          ]).
:- use_module(library(apply), [foldl/4, maplist/3, maplist/4]).
:- use_module(library(lists), [append/2, member/2, select/3]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../theory/r2_clauses', [assert_optimised/2]).
:- use_module('../theory/r2_layout', [laid_rule/4]).

:- set_prolog_flag(optimise, true).

/** <module> An affine form above one rule's polynomial, throughout a box

The polynomial is expanded about the middle of the box, in the positions e(Slot)
of r2_affine. The linear part gives the slopes. Every higher monomial goes into
the centre at its greatest value:

    c * e^2  =<  max(c, 0)        c * (any other product of positions)  =<  |c|

So the form is exact for a linear model, and otherwise its error shrinks as the
square of the box. A slot's curvature is the sum of |c| over those monomials
that hold it.
*/

:- dynamic expansion/5.                 % Key, Scale, Spans, Centre, Slope-Curvature pairs

%!  forget_expansions is det.

forget_expansions :-
    retractall(expansion(_, _, _, _, _)).

%!  polynomial_form(+Key, +Limits, +Scale, +Box, -Centre)// is det.
%
%   A form above Scale times a polynomial. Key is a rule's Id
%   for its model, or Id/Slot for the derivative of that along Slot.

polynomial_form(Key, Limits, Scale, Box, Centre, Deviations, Rest) :-
    held_spans(Limits, Box, Spans),
    (   expansion(Key, Scale, Spans, Centre, Parts)
    ->  true
    ;   compile_expansion(Key),
        once(expansion(Key, Scale, Spans, Centre, Parts))
    ),
    chord_deviations(Parts, Limits, Box, Deviations, Rest).

held_spans([], _, []).
held_spans([limit(Slot, Least, Most)|Limits], Box, [Middle-Radius|Spans]) :-
    arg(Slot, Box, span(Low, High, _)),
    From is min(max(Low, Least), Most),
    Radius is (min(max(High, Least), Most) - From)/2,
    Middle is From + Radius,
    held_spans(Limits, Box, Spans).

% Where a limit lies inside the box, the held value bends away from its chord. Below and
% Above are the lengths, in positions, that lie beyond the two limits.
chord_deviations([], [], _, Deviations, Deviations).
chord_deviations([Slope-Curvature|Parts], [limit(Slot, Least, Most)|Limits], Box, Deviations, Rest) :-
    arg(Slot, Box, span(Low, High, _)),
    (   Slope =:= 0.0, Curvature =:= 0.0
    ->  Deviations = Others
    ;   Least =< Low, High =< Most
    ->  Deviations = [Slot-deviation(Slope, 0.0, Curvature, half)|Others]
    ;   Below is 2*max(Least - Low, 0.0)/(High - Low),
        Above is 2*max(High - Most, 0.0)/(High - Low),
        Remainder is max(Slope*Above, -Slope*Below),
        Overestimate is Curvature + abs(Slope)*(Below + Above),
        ( Above > Below -> Cut = up_to(Most) ; Cut = up_to(Least) ),
        Deviations = [Slot-deviation(Slope, Remainder, Overestimate, Cut)|Others]
    ),
    chord_deviations(Parts, Limits, Box, Others, Rest).

% Each expansion is compiled on first use, since predicting needs none.
compile_expansion(Key) :-
    key_terms(Key, Terms, Limits),
    findall(Slot-(_-_), member(limit(Slot, _, _), Limits), Variables),
    findall(Monomial-Part, ( member(Term, Terms), term_part(Term, Monomial, Part) ), Expanded),
    keysort(Expanded, Sorted),
    group_pairs_by_key(Sorted, Groups),
    maplist(monomial_goal(Variables, Scale), Groups, Sizes, Sums),
    foldl(add_to_centre, Sizes, 0.0, Upper),
    maplist(slope_goal(Sizes), Variables, Parts, Curvatures),
    maplist(arg(2), Variables, Spans),
    append([Sums, Curvatures, [Centre is Upper]], Goals),
    assert_optimised(expansion(Key, Scale, Spans, Centre, Parts), Goals).

key_terms(Id/Slot, Terms, Limits) :-
    !,
    key_terms(Id, Whole, Limits),
    findall(Coefficient*Others, ( member(Coefficient*Factors, Whole), select(Slot-_, Factors, Others) ), Terms).
key_terms(Id, Terms, Limits) :-
    once(laid_rule(Id, _, Terms, Limits)).

% Each factor is its value at the middle, plus a step. Monomial has the slots that step.
term_part(Coefficient*Factors, Monomial, Coefficient*Still) :-
    stepping_factors(Factors, Stepping, Still),
    msort(Stepping, Monomial).

stepping_factors([], [], []).
stepping_factors([Slot-_|Factors], [Slot|Stepping], Still) :-
    stepping_factors(Factors, Stepping, Still).
stepping_factors([Factor|Factors], Stepping, [Factor|Still]) :-
    stepping_factors(Factors, Stepping, Still).

monomial_goal(Variables, Scale, Monomial-[First|Parts], Monomial-Size, Size is Product) :-
    part_product(Variables, First, Start),
    foldl(add_part(Variables), Parts, Start, Sum),
    foldl(times_radius(Variables), Monomial, Sum*Scale, Product).

add_part(Variables, Part, Sum, Sum + Product) :-
    part_product(Variables, Part, Product).

part_product(Variables, Coefficient*Factors, Product) :-
    foldl(times_middle(Variables), Factors, Coefficient, Product).

times_middle(Variables, Slot-Centre, Product, Product*(Middle - Centre)) :-
    memberchk(Slot-(Middle-_), Variables).

times_radius(Variables, Slot, Product, Product*Radius) :-
    memberchk(Slot-(_-Radius), Variables).

add_to_centre(Monomial-Size, Sum0, Sum) :-
    (   Monomial == []
    ->  Sum = Sum0 + Size
    ;   Monomial = [_]
    ->  Sum = Sum0
    ;   Monomial = [Slot, Slot]
    ->  Sum = Sum0 + max(Size, 0.0)
    ;   Sum = Sum0 + abs(Size)
    ).

slope_goal(Sizes, Slot-_, Slope-Curvature, Curvature is Sum) :-
    (   memberchk([Slot]-Size, Sizes)
    ->  Slope = Size
    ;   Slope = 0.0
    ),
    foldl(add_curvature(Slot), Sizes, 0.0, Sum).

add_curvature(Slot, Monomial-Size, Sum0, Sum) :-
    (   Monomial = [_, _|_],
        memberchk(Slot, Monomial)
    ->  Sum = Sum0 + abs(Size)
    ;   Sum = Sum0
    ).
