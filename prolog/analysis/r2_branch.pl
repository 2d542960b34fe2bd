:- module(r2_branch,
          [ minimise/3,                 % :Options, +Boxes, -Outcome
            node_box/2,                 % +Node, -Box
            node_rules/2,               % +Node, -Rules
            node_depth/2,               % +Node, -Depth
            unbeatable_score/1,         % -Score
            better/3,                   % +Found, +Incumbent0, -Incumbent
            chosen_cut/4,               % +Hint, +Depth, +Box, -Test
            cut_boxes/4,                % +Hint, +Depth, +Box, -Boxes
            probe_point/4,              % +Grid, +Box, +Shapes, -Point
            out_of_budget/1             % +Best
          ]).
:- use_module(library(apply), [foldl/4, include/3]).
:- use_module(library(heaps), [add_to_heap/4, empty_heap/1, get_from_heap/4]).
:- use_module(library(lists), [max_member/2, member/2]).
:- use_module(library(record), [(record)/1]).
:- use_module(r2_boxes,
              [ opposite_check/2, narrowed_box/3, derived_box/2, restricted_feature/2, middle_point/2,
                corner_point/4
              ]).
:- use_module(r2_grid, [snapped_box/3, snapped_point/4]).
:- use_module(r2_moments, [calendar_box/3]).
:- use_module(r2_rankings, [best_levels/4]).
:- use_module(r2_timing, [timetabled_point/3]).
:- use_module(r2_upper_bound, [active_rules/3]).
:- use_module('../theory/r2_effects', [effect_slot/2]).
:- use_module('../theory/r2_layout', [calendar_slot/4, feature_input/2, feature_slot/4, laid_rule/4, plain_test/2]).
:- use_module('../theory/r2_points', [slot_spread/2]).

:- set_prolog_flag(optimise, true).

/** <module> Best-first branch and bound over boxes, within a budget

The flag r2_search_budget is the number of boxes that one search may visit.
*/

:- create_prolog_flag(r2_search_budget, 50000, [type(integer), keep(true)]).

:- meta_predicate minimise(:, +, -).

:- record(minimiser(visit, rules, grid, tolerance=0.0)).
:- record(node(box, rules, depth)).

%!  unbeatable_score(-Score) is det.
%
%   Below every lower bound, so a witness with this score ends the search.

unbeatable_score(-1.0e300).

%!  minimise(:Options, +Boxes, -Outcome) is det.
%
%   Find the least score in Boxes. The incumbent is the best Score-Witness so
%   far. Options are:
%
%     - visit(:Visit)
%       call(Visit, Node, Incumbent0, Incumbent, Lower, Parts) may improve on
%       the incumbent. It gives the parts of the node's box that may hold a
%       better one, and a lower bound on their scores.
%     - rules(+Rules)
%       Each node has those of them that are active in its box.
%     - grid(+Grid)
%       Each node's box has its ends on this grid.
%     - tolerance(+Tolerance)
%
%   Outcome is outcome(End, Lower, Incumbent). No score is below Lower, and the
%   witness is `none` if nothing was found. End is `proved` if the incumbent is
%   within Tolerance of Lower, and otherwise `exhausted`.

minimise(Module:Options, Boxes, Outcome) :-
    make_minimiser(Options, Given),
    minimiser_visit(Given, Visit),
    set_visit_of_minimiser(Module:Visit, Given, Minimiser),
    minimiser_rules(Minimiser, Rules),
    current_prolog_flag(r2_search_budget, Budget),
    unbeatable_score(Lower),
    Worst is -Lower,
    empty_heap(Empty),
    foldl(queue_box(Lower, Rules, 0), Boxes, Empty, Queue),
    visit_queue(Queue, Budget, Minimiser, Worst-none, Outcome).

visit_queue(Queue0, Budget, Minimiser, Incumbent0, Outcome) :-
    Incumbent0 = Score-_,
    minimiser_tolerance(Minimiser, Tolerance),
    (   get_from_heap(Queue0, Lower-_, Node, Queue1)
    ->  (   Lower >= Score - Tolerance
        ->  Lowest is min(Lower, Score),
            Outcome = outcome(proved, Lowest, Incumbent0)
        ;   Budget =< 0
        ->  Outcome = outcome(exhausted, Lower, Incumbent0)
        ;   visit_node(Node, Lower, Minimiser, Incumbent0, Incumbent, Queue1, Queue),
            Left is Budget - 1,
            visit_queue(Queue, Left, Minimiser, Incumbent, Outcome)
        )
    ;   Outcome = outcome(proved, Score, Incumbent0)
    ).

visit_node(node(Box0, Rules0, Depth), Lower0, Minimiser, Incumbent0, Incumbent, Queue0, Queue) :-
    minimiser_grid(Minimiser, Grid),
    (   snapped_box(Grid, Box0, Snapped),
        calendar_box(Grid, Snapped, Timed),
        derived_box(Timed, Box)
    ->  active_rules(Rules0, Box, Rules),
        minimiser_visit(Minimiser, Visit),
        once(call(Visit, node(Box, Rules, Depth), Incumbent0, Incumbent, Lower1, Parts)),
        Lower is max(Lower0, Lower1),
        Deeper is Depth + 1,
        foldl(queue_box(Lower, Rules, Deeper), Parts, Queue0, Queue)
    ;   Incumbent = Incumbent0,
        Queue = Queue0
    ).

% Among equal bounds the deepest box comes first, as it is nearest to an answer.
queue_box(Lower, Rules, Depth, Box, Queue0, Queue) :-
    Rank is -Depth,
    add_to_heap(Queue0, Lower-Rank, node(Box, Rules, Depth), Queue).

%!  better(+Found:pair, +Incumbent0:pair, -Incumbent:pair) is det.

better(Score-Witness, Score0-Witness0, Incumbent) :-
    (   Score < Score0
    ->  Incumbent = Score-Witness
    ;   Incumbent = Score0-Witness0
    ).

%!  probe_point(+Grid, +Box, +Shapes, -Point) is multi.
%
%   Points worth a try. Where a feature is restricted, the best corner may
%   lie outside the box, and so there are more.

probe_point(Grid, Box, Shapes, Point) :-
    middle_point(Box, Exact),
    snapped_point(Grid, Box, Exact, Middle),
    (   corner_point(Box, Shapes, Middle, Untimed)
    ;   restricted_feature(Box, Feature),
        include(is_free_effect, Shapes, OfEffects),
        corner_point(Box, OfEffects, Middle, Base),
        (   Untimed = Base
        ;   member(Direction, [-1, 1]),
            findall(Slot-Direction,
                    ( feature_input(Feature, Slot), arg(Slot, Box, span(_, _, Gap)), Gap \== yes ),
                    Ends),
            corner_point(Box, Ends, Base, Untimed)
        )
    ),
    timetabled_point(Box, Untimed, Point).

% No feature reads this column, so its peak cannot take a point out of the box.
is_free_effect(Slot-Shape) :-
    compound(Shape),
    \+ feature_input(_, Slot).

%!  cut_boxes(+Hint, +Depth, +Box, -Boxes) is det.
%
%   The two sides of a cut, or nothing if the theory tells no two points of Box apart.

cut_boxes(Hint, Depth, Box, Boxes) :-
    findall(Part,
            ( chosen_cut(Hint, Depth, Box, Slot-Check),
              ( Side = Check ; opposite_check(Check, Side) ),
              narrowed_box(Slot-Side, Box, Part)
            ),
            Boxes).

%!  chosen_cut(+Hint, +Depth, +Box, -Test) is semidet.
%
%   Hint is the cut of a bound. Only smaller columns can show whether a
%   restriction on a feature is met, so those take every other turn.

chosen_cut(Hint, Depth, Box, Test) :-
    (   ( Hint == none ; Depth mod 2 =:= 1 ),
        findall(Slot, ( restricted_feature(Box, Feature), feature_input(Feature, Slot) ), Slots),
        widest_cut(Slots, Box, Test)
    ->  true
    ;   hinted_cut(Hint, Box, Test)
    ->  true
    ;   findall(Slot, slot_spread(Slot, _), Slots),
        widest_cut(Slots, Box, Test)
    ->  true
    ;   arg(Slot, Box, Domain),
        \+ calendar_slot(_, Slot, _, _),
        discrete_check(Domain, Slot, Check)
    ->  Test = Slot-Check
    ).

hinted_cut(Slot-Check, Box, Test) :-
    (   Check \== half
    ->  Test = Slot-Check
    ;   feature_slot(_, Slot, _, _)
    ->  (   arg(Slot, Box, span(_, _, maybe(_)))
        ->  Test = Slot-absent
        ;   findall(Input, feature_input(Slot, Input), Inputs),
            widest_cut(Inputs, Box, Test)
        )
    ;   calendar_slot(_, Slot, _, _)
    ->  arg(Slot, Box, span(Low, High, _)),
        Low < High,
        Middle is (Low + High)/2,
        Test = Slot-up_to(Middle)
    ;   widest_cut([Slot], Box, Test)
    ).

widest_cut(Slots, Box, Slot-up_to(Middle)) :-
    findall(Width-Slot,
            ( member(Slot, Slots),
              arg(Slot, Box, span(Low, High, _)),
              Low < High,
              slot_spread(Slot, Spread),
              Width is (High - Low)/Spread
            ),
            Widths),
    max_member(_-Slot, Widths),
    arg(Slot, Box, span(Low, High, _)),
    (   Low < 0, High > 0, feature_input(_, Slot)
    ->  Middle = 0.0                    % where features tend to be undefined
    ;   Middle is min((Low + High)/2, nexttoward(High, Low))
    ).

% Levels that no rule and no table tells apart stay together.
discrete_check(levels(Bits), Slot, among(Group)) :-
    popcount(Bits) > 1,
    (   effect_slot(Slot, levels),
        best_levels(Slot, 1.0, Bits, Group)
    ;   laid_rule(_, Tests, _, _),
        plain_test(Tests, Slot-among(Tested)),
        Group is Bits /\ Tested
    ),
    Group =\= 0,
    Group =\= Bits.
discrete_check(span(_, _, maybe(_)), _, absent).

%!  out_of_budget(+Best)
%
%   Throw error(budget_exhausted(Best), _).

out_of_budget(Best) :-
    throw(error(budget_exhausted(Best), _)).

:- multifile prolog:error_message//1.

prolog:error_message(budget_exhausted(Best)) -->
    [ 'The search ran out of its budget, so nothing is proved. The best it has is'-[], nl,
      '    ~W'-[Best, [quoted(true), spacing(next_argument)]], nl,
      'Narrow the question, or raise the Prolog flag r2_search_budget.'-[]
    ].
