:- module(r2_branch,
          [ least/5,                    % :Visit, +Boxes, +Rules, +Tolerance, -Outcome
            better/3,                   % +Found, +Best0, -Best
            chosen_cut/4,               % +Hint, +Depth, +Box, -Test
            cut_boxes/4,                % +Hint, +Depth, +Box, -Boxes
            probe_point/3,              % +Box, +Gains, -Point
            out_of_budget/1             % +Best
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(heaps), [add_to_heap/4, empty_heap/1, get_from_heap/4]).
:- use_module(library(lists), [max_member/2, member/2]).
:- use_module(r2_boxes,
              [ opposite_check/2, narrowed_box/3, derived_box/2, restricted_feature/2, middle_point/2,
                corner_point/4
              ]).
:- use_module(r2_ceiling, [live_rules/3]).
:- use_module('../theory/r2_layout', [feature_input/2, feature_slot/4]).
:- use_module('../theory/r2_points', [slot_spread/2]).

:- set_prolog_flag(optimise, true).

/** <module> Branch and bound over boxes, within a budget

The flag r2_search_budget is the number of boxes that one search may visit.
*/

:- create_prolog_flag(r2_search_budget, 50000, [type(integer), keep(true)]).

:- meta_predicate least(5, +, +, +, -).

%!  least(:Visit, +Boxes, +Rules, +Tolerance, -Outcome) is det.
%
%   Find the least score in Boxes. call(Visit, node(Box, Live, Depth), Best0,
%   Best, Floor, Parts) may improve on the best Score-Witness so far. It gives
%   the parts of Box that may hold a better one, none of it below Floor.
%
%   Outcome is outcome(End, Floor, Best). No score is below Floor, and Best
%   has the witness `none` if nothing was found. End is `proved` if Best is
%   within Tolerance of Floor, and otherwise `exhausted`.

least(Visit, Boxes, Rules, Tolerance, Outcome) :-
    current_prolog_flag(r2_search_budget, Budget),
    empty_heap(Empty),
    foldl(queue_box(-1.0e300, Rules, 0), Boxes, Empty, Queue),
    least(Queue, Budget, Visit, Tolerance, 1.0e300-none, Outcome).

least(Queue0, Budget, Visit, Tolerance, Best0, Outcome) :-
    Best0 = Score-_,
    (   get_from_heap(Queue0, Floor-_, Node, Queue1)
    ->  (   Floor >= Score - Tolerance
        ->  Lowest is min(Floor, Score),
            Outcome = outcome(proved, Lowest, Best0)
        ;   Budget =< 0
        ->  Outcome = outcome(exhausted, Floor, Best0)
        ;   visit_node(Node, Floor, Visit, Best0, Best, Queue1, Queue),
            Left is Budget - 1,
            least(Queue, Left, Visit, Tolerance, Best, Outcome)
        )
    ;   Outcome = outcome(proved, Score, Best0)
    ).

visit_node(node(Box0, Rules0, Depth), Floor0, Visit, Best0, Best, Queue0, Queue) :-
    (   derived_box(Box0, Box)
    ->  live_rules(Rules0, Box, Rules),
        once(call(Visit, node(Box, Rules, Depth), Best0, Best, Floor1, Parts)),
        Floor is max(Floor0, Floor1),
        Deeper is Depth + 1,
        foldl(queue_box(Floor, Rules, Deeper), Parts, Queue0, Queue)
    ;   Best = Best0,
        Queue = Queue0
    ).

% Among equal floors the deepest box comes first, as it is nearest to an answer.
queue_box(Floor, Rules, Depth, Box, Queue0, Queue) :-
    Rank is -Depth,
    add_to_heap(Queue0, Floor-Rank, node(Box, Rules, Depth), Queue).

%!  better(+Found:pair, +Best0:pair, -Best:pair) is det.

better(Score-Witness, Score0-Witness0, Best) :-
    (   Score < Score0
    ->  Best = Score-Witness
    ;   Best = Score0-Witness0
    ).

%!  probe_point(+Box, +Gains, -Point) is multi.
%
%   Points worth a try. Where a feature is restricted, the best corner may
%   lie outside the box, and so there are more.

probe_point(Box, Gains, Point) :-
    middle_point(Box, Middle),
    (   corner_point(Box, Gains, Middle, Point)
    ;   restricted_feature(Box, Feature),
        (   Point = Middle
        ;   member(Direction, [-1, 1]),
            findall(Slot-Direction,
                    ( feature_input(Feature, Slot), arg(Slot, Box, span(_, _, Gap)), Gap \== yes ),
                    Ends),
            corner_point(Box, Ends, Middle, Point)
        )
    ).

%!  cut_boxes(+Hint, +Depth, +Box, -Boxes) is det.
%
%   The two sides of a cut, or nothing if Box is a single point.

cut_boxes(Hint, Depth, Box, Boxes) :-
    findall(Part,
            ( chosen_cut(Hint, Depth, Box, Slot-Check),
              ( Side = Check ; opposite_check(Check, Side) ),
              narrowed_box(Slot-Side, Box, Part)
            ),
            Boxes).

%!  chosen_cut(+Hint, +Depth, +Box, -Test) is semidet.
%
%   Hint is the cut of a ceiling. Only smaller columns can show whether a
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
        discrete_check(Domain, Check)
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

discrete_check(levels(Bits), among(Bit)) :-
    popcount(Bits) > 1,
    Bit is 1 << lsb(Bits).
discrete_check(span(_, _, maybe(_)), absent).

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
