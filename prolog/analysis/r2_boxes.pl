:- module(r2_boxes,
          [ narrowed/3,                 % +Check, +Domain0, -Domain
            opposite_check/2,           % +Check, -Opposite
            narrowed_box/3,             % +Test, +Box0, -Box
            box_where/3,                % +Tests, +Box0, -Box
            open_tests/3,               % +Tests, +Box, -Open
            any_feature_value/2,        % +StandIn, -Domain
            derived_box/2,              % +Box0, -Box
            restricted_feature/2,       % +Box, -Slot
            nearest_entry/3,            % +Domain, +Wanted, -Entry
            nearest_point/3,            % +Box, +Wanted, -Point
            middle_point/2,             % +Box, -Point
            corner_point/4,             % +Box, +Shapes, +Point0, -Point
            box_holds/2                 % +Box, +Point
          ]).
:- use_module(library(apply), [foldl/4, maplist/3]).
:- use_module(r2_shapes, [shape_peak/3]).
:- use_module('../theory/r2_formulas', [formula_range/3]).
:- use_module('../theory/r2_layout', [feature_slot/4]).
:- use_module('../theory/r2_points', [moved_point/3, with_slot/4]).

:- set_prolog_flag(optimise, true).

/** <module> Boxes: sets of points, with a domain in each slot

A domain is levels(Bits) or span(Low, High, Gap). A span is closed, so `> T`
starts at the float after T. Gap tells whether the number is missing: `no`,
`yes`, or maybe(StandIn). A span that may be missing holds the stand-in, and
one that is missing holds nothing else.

The domain of a feature is a constraint: a box holds only the points whose
features fall within it.
*/

%!  narrowed(+Check, +Domain0, -Domain) is semidet.
%
%   Domain is the part of Domain0 that passes Check. Fails if there is none.

narrowed(above(T), span(Low0, High, Gap0), span(Low, High, Gap)) :-
    High > T,
    (   Low0 > T
    ->  Low = Low0, Gap = Gap0
    ;   Low is nexttoward(T, High),
        ( Gap0 = maybe(StandIn), StandIn > T -> Gap = Gap0 ; Gap = no )
    ).
narrowed(up_to(T), span(Low, High0, Gap0), span(Low, High, Gap)) :-
    Low =< T,
    (   High0 =< T
    ->  High = High0, Gap = Gap0
    ;   High = T,
        ( Gap0 = maybe(StandIn), StandIn =< T -> Gap = Gap0 ; Gap = no )
    ).
narrowed(among(Wanted), levels(Bits0), levels(Bits)) :-
    Bits is Bits0 /\ Wanted,
    Bits =\= 0.
narrowed(absent, span(Low, _, Gap), span(StandIn, StandIn, yes)) :-
    (   Gap == yes
    ->  StandIn = Low
    ;   Gap = maybe(StandIn)
    ).
narrowed(present, span(Low, High, Gap), span(Low, High, no)) :-
    Gap \== yes.

%!  opposite_check(+Check, -Opposite) is det.

opposite_check(above(T), up_to(T)).
opposite_check(up_to(T), above(T)).
opposite_check(among(Bits), among(Others)) :- Others is \Bits.
opposite_check(absent, present).
opposite_check(present, absent).

%!  narrowed_box(+Test:pair, +Box0, -Box) is semidet.

narrowed_box(Slot-Check, Box0, Box) :-
    arg(Slot, Box0, Domain0),
    narrowed(Check, Domain0, Domain),
    with_slot(Slot, Box0, Domain, Box).

%!  box_where(+Tests, +Box0, -Box) is nondet.
%
%   The boxes, which are disjoint, make up the part of Box0 that passes Tests.

box_where([], Box, Box).
box_where([Test|Tests], Box0, Box) :-
    (   Test = unless(Negated)
    ->  box_unless(Negated, Box0, Box1)
    ;   narrowed_box(Test, Box0, Box1)
    ),
    box_where(Tests, Box1, Box).

box_unless([Test|Tests], Box0, Box) :-
    (   Test = unless(Negated),
        box_where(Negated, Box0, Box)
    ;   Test = Slot-Check,
        opposite_check(Check, Opposite),
        narrowed_box(Slot-Opposite, Box0, Box)
    ;   box_where([Test], Box0, Box1),
        box_unless(Tests, Box1, Box)
    ).

%!  open_tests(+Tests, +Box, -Open) is semidet.
%
%   Open are the tests that Box does not decide. Fails if one is false there.

open_tests([], _, []).
open_tests([Test|Tests], Box, Open) :-
    (   Test = Slot-Check
    ->  arg(Slot, Box, Domain),
        narrowed(Check, Domain, Passing),
        ( Passing == Domain -> Open = Rest ; Open = [Test|Rest] )
    ;   Test = unless(Negated),
        open_tests(Negated, Box, Undecided)
    ->  Undecided \== [],
        Open = [unless(Undecided)|Rest]
    ;   Open = Rest
    ),
    open_tests(Tests, Box, Rest).

%!  any_feature_value(+StandIn, -Domain) is det.

any_feature_value(StandIn, span(-1.0e100, 1.0e100, maybe(StandIn))).

%!  derived_box(+Box0, -Box) is semidet.
%
%   Each feature is narrowed to the values that the columns allow. Fails if
%   that shows the box to be empty.

derived_box(Box0, Box) :-
    findall(Slot, feature_slot(_, Slot, _, _), Slots),
    foldl(derive_domain, Slots, Box0, Box).

derive_domain(Slot, Box0, Box) :-
    arg(Slot, Box0, Domain0),
    feature_domain(Slot, Box0, Domain0, Domain),
    with_slot(Slot, Box0, Domain, Box).

feature_domain(Slot, Box, span(Low0, High0, Gap), Domain) :-
    once(feature_slot(_, Slot, Formula, StandIn)),
    (   formula_range(Formula, Box, range(Least, Most, Defined))
    ->  Low is max(Low0, Least),
        High is min(High0, Most)
    ;   Defined = never
    ),
    (   Defined \== never, Gap \== yes, Low =< High
    ->  (   ( Defined == always ; Gap == no )
        ->  Domain = span(Low, High, no)
        ;   From is min(Low, StandIn),
            To is max(High, StandIn),
            Domain = span(From, To, Gap)
        )
    ;   Defined \== always, Gap \== no,
        Domain = span(StandIn, StandIn, yes)
    ).

%!  restricted_feature(+Box, -Slot) is nondet.
%
%   The feature's domain may rule out some of what the columns' domains allow.

restricted_feature(Box, Slot) :-
    feature_slot(_, Slot, _, StandIn),
    any_feature_value(StandIn, Any),
    feature_domain(Slot, Box, Any, Free),
    \+ arg(Slot, Box, Free).

%!  nearest_entry(+Domain, +Wanted, -Entry) is det.

nearest_entry(levels(Bits), Wanted, Entry) :-
    (   getbit(Bits, Wanted) =:= 1
    ->  Entry = Wanted
    ;   Entry is lsb(Bits)
    ).
nearest_entry(span(Low, High, Gap), Wanted, Entry) :-
    (   Gap == yes
    ->  Entry = +(Low)
    ;   Gap \== no, compound(Wanted)
    ->  Entry = Wanted
    ;   Entry is min(max(Wanted, Low), High)
    ).

%!  nearest_point(+Box, +Wanted, -Point) is det.
%!  middle_point(+Box, -Point) is det.
%!  corner_point(+Box, +Shapes, +Point0, -Point) is det.
%
%   Points whose columns lie in Box; their features may not. A corner is
%   Point0, moved to the peak of each Slot-Shape.

nearest_point(Box, Wanted, Point) :-
    compound_name_arguments(Box, _, Domains),
    compound_name_arguments(Wanted, Name, Wishes),
    nearest_entries(Domains, Wishes, Entries),
    compound_name_arguments(Near, Name, Entries),
    moved_point(Near, [], Point).

nearest_entries([], [], []).
nearest_entries([Domain|Domains], [Wanted|Wishes], [Entry|Entries]) :-
    nearest_entry(Domain, Wanted, Entry),
    nearest_entries(Domains, Wishes, Entries).

middle_point(Box, Point) :-
    compound_name_arguments(Box, _, Domains),
    maplist(middle_entry, Domains, Entries),
    compound_name_arguments(Middle, point, Entries),
    nearest_point(Box, Middle, Point).

middle_entry(levels(_), 0).
middle_entry(span(Low, High, _), Middle) :-
    Middle is (Low + High)/2.

corner_point(Box, Shapes, Point0, Point) :-
    maplist(corner_entry(Box), Shapes, Changes),
    moved_point(Point0, Changes, Point).

corner_entry(Box, Slot-Shape, Slot-Entry) :-
    arg(Slot, Box, Domain),
    shape_peak(Shape, Domain, Entry).

%!  box_holds(+Box, +Point) is semidet.

box_holds(Box, Point) :-
    forall(arg(Slot, Box, Domain),
           ( arg(Slot, Point, Entry),
             nearest_entry(Domain, Entry, Nearest),
             Nearest =:= Entry,
             ( compound(Nearest) -> compound(Entry) ; number(Entry) )
           )).
