:- module(r2_regions,
          [ training_domain/2,          % +Name, -Domain
            derived_domain/1,           % -Domain
            stated_box/2,               % +Tests, -Box
            region_boxes/3,             % +Tests, -Boxes, -UnusedCase
            region_grid/2,              % +Boxes, -Grid
            must_be_bounded/1           % +Tests
          ]).
:- use_module(library(apply), [include/3, maplist/3, partition/4]).
:- use_module(library(lists), [append/2, max_list/2, member/2, min_list/2]).
:- use_module(r2_boxes, [any_feature_value/2, box_where/3, nearest_entry/3, opposite_check/2]).
:- use_module(r2_grid, [snapped_span/3, whole_grid/1]).
:- use_module(r2_moments, [any_calendar_value/2]).
:- use_module('../theory/r2_facts', [attribute_domain/3, seen_missing/1, whole_numbers/1]).
:- use_module('../theory/r2_layout',
              [ input_slot/2, feature_slot/4, calendar_slot/4, feature_input/2, laid_rule/4, laid_effect/3,
                slotted_test/2, plain_test/2
              ]).
:- use_module('../theory/r2_levels', [level_count/2]).
:- use_module('../theory/r2_values', [entry_value/3, stand_in_entry/2, stated_number/3]).

/** <module> Regions as boxes

A region is given by named tests. An end that they state holds even beyond
what training saw. Any other end is that of the training range, unless the
stated end lies past it: then the region goes on for ever.
*/

%!  training_domain(+Name, -Domain) is det.

training_domain(Name, Domain) :-
    stated_domain([], Name, Domain).

%!  derived_domain(-Domain) is nondet.
%
%   For each slot after those of the columns, a domain that rules out nothing.

derived_domain(Domain) :-
    feature_slot(_, _, _, StandIn),
    any_feature_value(StandIn, Domain).
derived_domain(Domain) :-
    calendar_slot(_, _, Part, _),
    any_calendar_value(Part, Domain).

%!  stated_box(+Tests, -Box) is det.
%
%   What training saw, widened to take in what Tests state.

stated_box(Tests, Box) :-
    findall(Domain,
            ( input_slot(Name, _), stated_domain(Tests, Name, Domain) ; derived_domain(Domain) ),
            Domains),
    compound_name_arguments(Box, box, Domains).

stated_domain(_, Name, levels(Bits)) :-
    level_count(Name, Count),
    !,
    Bits is (1 << Count) - 1.
stated_domain(Tests, Name, span(Low, High, Gap)) :-
    once(stand_in_entry(Name, +(StandIn))),
    findall(End,
            (   End = StandIn
            ;   training_end(Name, _, End)
            ;   stated_check(Tests, Name, Check), arg(1, Check, End)
            ;   endless(Tests, Name, Side, Stated), far_end(Name, Side, Stated, End)
            ),
            Ends),
    min_list(Ends, Low),
    max_list(Ends, High),
    (   ( seen_missing(Name) ; memberchk(Name-absent, Tests) )
    ->  Gap = maybe(StandIn)
    ;   Gap = no
    ).

stated_check(Tests, Name, Check) :-
    member(Test, Tests),
    (   Test = Name-Check
    ;   Test = unless([Name-Negated]),
        opposite_check(Negated, Check)
    ),
    compound(Check).

training_end(Name, Side, End) :-
    once(attribute_domain(Name, Domain, _)),
    member(Side-Position, [-1-1, 1-2]),
    arg(Position, Domain, Value),
    stated_number(Name, Value, End).

% Side is 1 if the region goes up for ever from Stated, and -1 if down.
endless(Tests, Name, Side, Stated) :-
    stated_check(Tests, Name, Check),
    (   Check = above(Stated), Side = 1, training_end(Name, 1, High), Stated >= High
    ;   Check = up_to(Stated), Side = -1, training_end(Name, -1, Low), Stated < Low
    ),
    closing_check(Side, Closing),
    \+ stated_check(Tests, Name, Closing).

closing_check(1, up_to(_)).
closing_check(-1, above(_)).

% A little beyond every threshold and limit, where no rule changes any more.
far_end(Name, Side, Stated, End) :-
    (   Knot = Stated
    ;   input_slot(Name, Slot),
        (   laid_rule(_, Tests, _, _), plain_test(Tests, Slot-Check), compound(Check), arg(1, Check, Knot)
        ;   input_limit(Slot, _, Low, High), member(Knot, [Low, High]), abs(Knot) < 1.0e100
        )
    ),
    (   input_slot(Name, Date),
        calendar_slot(_, _, _, Date)
    ->  longest_wait(Wait)
    ;   Wait = 0
    ),
    End is Knot + Side*(1 + abs(Knot)/16 + Wait).

% Within so many days, each day of the year falls on each weekday. 29 February may take 40 years.
longest_wait(14_610).

% Where Tests hold, a term or a curve follows the slot from Low to High.
input_limit(Slot, Tests, Low, High) :-
    laid_rule(_, Tests, _, Limits),
    memberchk(limit(Slot, Low, High), Limits).
input_limit(Slot, [], Low, High) :-
    laid_effect(_, _, limit(Slot, Low, High)).

%!  must_be_bounded(+Tests) is det.
%
%   @error domain_error(bounded_region, Name) if the region goes on for ever
%   along a column, and some rule, curve or arithmetic feature may follow it.

must_be_bounded(Tests) :-
    (   endless(Tests, Name, Side, _),
        input_slot(Name, Slot),
        follows_for_ever(Slot, Side)
    ->  Hint = 'the region starts beyond what training saw, so state its other end too',
        throw(error(domain_error(bounded_region, Name), context(_, Hint)))
    ;   true
    ).

follows_for_ever(Slot, _) :-
    feature_input(_, Slot).
follows_for_ever(Slot, Side) :-
    input_limit(Slot, Tests, Low, High),
    max(Side*Low, Side*High) >= 1.0e100,
    closing_check(Side, Closing),
    \+ memberchk(Slot-Closing, Tests).

%!  region_boxes(+Tests, -Boxes, -UnusedCase) is semidet.
%
%   Boxes make up the region. UnusedCase is a case for the columns that
%   Tests mention but the theory does not use. Fails if there is none.

region_boxes(Tests, Boxes, UnusedCase) :-
    partition(is_slotted, Tests, Used, Unused),
    findall(Name, plain_test(Unused, Name-_), Mentions),
    sort(Mentions, Names),
    maplist(unused_value(Unused), Names, Cases),
    append(Cases, UnusedCase),
    stated_box(Tests, Whole),
    maplist(slotted_test, Used, Slotted),
    findall(Box, box_where(Slotted, Whole, Box), Boxes).

%!  region_grid(+Boxes, -Grid) is det.
%
%   The columns that stay whole in a region. One that states `baths = 1.5` asks
%   about a fraction on purpose, so it frees that column and is not empty.

region_grid(Boxes, Grid) :-
    whole_grid(Whole),
    include(has_whole_value(Boxes), Whole, Grid).

has_whole_value(Boxes, Slot-Own) :-
    member(Box, Boxes),
    arg(Slot, Box, Span),
    snapped_span(Own, Span, _),
    !.

is_slotted(Test) :-
    slotted_test(Test, _).

% A test that is not from a concept is on one column, so this is a box of one slot.
unused_value(Tests, Name, Case) :-
    stated_domain(Tests, Name, Whole),
    findall(Own, ( member(Test, Tests), lone_test(Name, Test, Own) ), Lone),
    once(box_where(Lone, box(Whole), box(Stated))),
    once(stand_in_entry(Name, StandIn)),
    (   whole_numbers(Name),
        snapped_span(StandIn, Stated, Snapped)
    ->  Domain = Snapped
    ;   Domain = Stated
    ),
    nearest_entry(Domain, StandIn, Entry),
    findall(Name=Value, entry_value(Name, Entry, Value), Case).

lone_test(Name, Name-Check, 1-Check).
lone_test(Name, unless(Tests), unless(Lone)) :-
    maplist(lone_test(Name), Tests, Lone).
