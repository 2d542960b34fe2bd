:- module(r2_points,
          [ prepare_points/0,
            stand_in_point/1,           % -Point
            case_point/2,               % +Case, -Point
            point_case/2,               % +Point, -Case
            moved_point/3,              % +Point0, +Changes, -Point
            with_slot/4,                % +Slot, +Term0, +Content, -Term
            slot_spread/2,              % ?Slot, ?Spread
            whole_slot/1,               % ?Slot
            tidy_point/3                % :Accept, +Point0, -Point
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(error), [must_be/2, type_error/2]).
:- use_module(library(lists), [member/2]).
:- use_module(r2_advice, [must_be_spelt_out/1]).
:- use_module(r2_calendar, [calendar_entry/3]).
:- use_module(r2_facts, [attribute_domain/3, whole_numbers/1]).
:- use_module(r2_names, [attribute_kind/2, must_be_column/1]).
:- use_module(r2_formulas, [formula_value/3]).
:- use_module(r2_layout, [attribute_slot/2, calendar_slot/4, feature_slot/4, input_slot/2]).
:- use_module(r2_values, [entry_value/3, stand_in_entry/2, value_entry/3]).

:- set_prolog_flag(optimise, true).

/** <module> Cases as points

A case is a list of Name=Value. Its point has an entry in every slot.
*/

:- meta_predicate tidy_point(1, +, -).

%!  stand_in_point(-Point) is det.
%
%   Every slot holds its stand-in, those of features too.

%!  slot_spread(?Slot, ?Spread) is nondet.
%
%   The standard deviation of a numeric column, or 1.0 if it has none.

%!  whole_slot(?Slot) is nondet.
%
%   The column holds only whole numbers, and its stand-in is one.

:- dynamic stand_in_point/1, slot_spread/2, whole_slot/1.

%!  prepare_points is det.

prepare_points :-
    retractall(stand_in_point(_)),
    retractall(slot_spread(_, _)),
    retractall(whole_slot(_)),
    findall(Entry, ( attribute_slot(Name, _), stand_in_entry(Name, Entry) ), Entries),
    compound_name_arguments(Point, point, Entries),
    assertz(stand_in_point(Point)),
    forall(( input_slot(Name, Slot), attribute_domain(Name, Domain, _), arg(3, Domain, Seen) ),
           ( ( Seen > 0 -> Spread is float(Seen) ; Spread = 1.0 ),
             assertz(slot_spread(Slot, Spread))
           )),
    forall(( input_slot(Name, Slot), whole_numbers(Name), arg(Slot, Point, StandIn), is_whole(StandIn) ),
           assertz(whole_slot(Slot))).

is_whole(Entry) :-
    float_fractional_part(Entry) =:= 0.

%!  case_point(+Case, -Point) is det.

case_point(Case, Point) :-
    must_be(list, Case),
    stand_in_point(Point),
    enter_values(Case, Point, 0),
    derive_features(Point).

% Seen has a bit for each slot that the case has given so far.
enter_values([], _, _).
enter_values([Pair|Pairs], Point, Seen0) :-
    (   nonvar(Pair), Pair = (Name = Value)
    ->  true
    ;   must_be_spelt_out(Pair),
        type_error('Name=Value', Pair)
    ),
    (   atom(Name), input_slot(Name, Slot)
    ->  Seen is Seen0 \/ 1 << Slot,
        (   Seen =:= Seen0
        ->  throw(error(domain_error(case, Pair), context(_, 'the case gives this attribute twice')))
        ;   value_entry(Name, Value, Entry),
            setarg(Slot, Point, Entry)
        )
    ;   must_be_column(Name),
        value_entry(Name, Value, _),
        Seen = Seen0
    ),
    enter_values(Pairs, Point, Seen).

derive_features(Point) :-
    (   ( feature_slot(_, _, _, _) ; calendar_slot(_, _, _, _) )
    ->  findall(Slot-Entry, feature_entry(Point, Slot, Entry), Entries),
        set_slots(Entries, Point)
    ;   true
    ).

feature_entry(Point, Slot, Entry) :-
    feature_slot(_, Slot, Formula, StandIn),
    (   formula_value(Formula, Point, Value)
    ->  Entry = Value
    ;   Entry = +(StandIn)
    ).
feature_entry(Point, Slot, Entry) :-
    calendar_slot(_, Slot, Part, Date),
    arg(Date, Point, Days),
    calendar_entry(Part, Days, Entry).

set_slots([], _).
set_slots([Slot-Entry|Changes], Point) :-
    setarg(Slot, Point, Entry),
    set_slots(Changes, Point).

%!  point_case(+Point, -Case) is det.

point_case(Point, Case) :-
    findall(Name=Value,
            ( input_slot(Name, Slot), arg(Slot, Point, Entry), entry_value(Name, Entry, Value) ),
            Case).

%!  moved_point(+Point0, +Changes:list(pair), -Point) is det.
%
%   Point has the Slot-Entry pairs of Changes, and its features follow.

moved_point(Point0, Changes, Point) :-
    shallow_copy(Point0, Moved),
    set_slots(Changes, Moved),
    derive_features(Moved),
    Point = Moved.

%!  with_slot(+Slot, +Term0, +Content, -Term) is det.

with_slot(Slot, Term0, Content, Term) :-
    shallow_copy(Term0, Copy),
    setarg(Slot, Copy, Content),
    Term = Copy.

shallow_copy(Term, Copy) :-
    compound_name_arguments(Term, Name, Arguments),
    compound_name_arguments(Copy, Name, Arguments).

%!  tidy_point(:Accept, +Point0, -Point) is det.
%
%   Each number in turn is made as round as call(Accept, Point) allows. In a
%   column of whole numbers, a whole number stays one.

tidy_point(Accept, Point0, Point) :-
    findall(Slot, slot_spread(Slot, _), Slots),
    foldl(tidy_slot(Accept), Slots, Point0, Point).

tidy_slot(Accept, Slot, Point0, Point) :-
    arg(Slot, Point0, Entry),
    (   float(Entry),
        rounding_step(Slot, Numerator, Denominator),
        \+ ( Denominator > 1, whole_slot(Slot), is_whole(Entry) ),
        Steps is Entry*Denominator/Numerator,
        Near is round(Steps),
        ( Steps >= Near -> member(Shift, [0, 1, -1]) ; member(Shift, [0, -1, 1]) ),
        Rounder is float((Near + Shift)*Numerator)/Denominator,
        moved_point(Point0, [Slot-Rounder], Point),
        call(Accept, Point)
    ->  true
    ;   Point = Point0
    ).

% From coarse to fine. A fraction of integers keeps decimals short.
rounding_step(Slot, Numerator, Denominator) :-
    once(input_slot(Name, Slot)),
    (   attribute_kind(Name, date)
    ->  Numerator = 1,
        member(Denominator, [1, 24, 1440, 86400, 86400000000])
    ;   once(slot_spread(Slot, Spread)),
        between(0, 12, Finer),
        Exponent is floor(log10(Spread)) - Finer,
        Numerator is 10^max(Exponent, 0),
        Denominator is 10^max(-Exponent, 0)
    ).
