:- module(r2_rankings,
          [ forget_rankings/0,
            best_levels/4               % +Slot, +Sign, +Bits, -Best
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2, nth0/3]).
:- use_module(library(pairs), [group_pairs_by_key/2]).
:- use_module('../theory/r2_effects', [level_effect/3]).
:- use_module('../theory/r2_levels', [positions_bits/2]).

:- set_prolog_flag(optimise, true).

/** <module> The levels of a set that a table gives most

This is a bit-sliced index (O'Neil and Quass, 1997). A table's distinct values
are ranked, and each binary digit of the rank has a _slice_: the set of levels
with a 1 there. So G values take log G sets, and a look-up takes log G intersections.
*/

:- dynamic table_slices/2.              % Slot, the slices from the highest digit down

%!  forget_rankings is det.

forget_rankings :-
    retractall(table_slices(_, _)).

%!  best_levels(+Slot, +Sign, +Bits, -Best) is det.
%
%   Best are the levels in Bits at which Sign times the slot's table is highest.

best_levels(Slot, Sign, Bits, Best) :-
    (   popcount(Bits) =:= 1
    ->  Best = Bits
    ;   table_slices(Slot, Slices)
    ->  foldl(preferred_levels(Sign), Slices, Bits, Best)
    ;   slice_table(Slot),
        best_levels(Slot, Sign, Bits, Best)
    ).

preferred_levels(Sign, Slice, Bits, Preferred) :-
    Ones is Bits /\ Slice,
    ( Sign > 0 -> Wanted = Ones ; Wanted is Bits xor Ones ),
    ( Wanted == 0 -> Preferred = Bits ; Preferred = Wanted ).

% A table is sliced on first use, since predicting needs no ranks.
slice_table(Slot) :-
    findall(Value-Position, level_effect(Position, Slot, Value), Pairs),
    keysort(Pairs, Sorted),
    group_pairs_by_key(Sorted, Groups),
    length(Groups, Count),
    Highest is msb(Count),
    findall(Slice,
            ( between(0, Highest, Lower),
              Digit is Highest - Lower,
              digit_slice(Groups, Digit, Slice)
            ),
            Slices),
    assertz(table_slices(Slot, Slices)).

digit_slice(Groups, Digit, Slice) :-
    findall(Position,
            ( nth0(Rank, Groups, _-Group), getbit(Rank, Digit) =:= 1, member(Position, Group) ),
            Positions),
    positions_bits(Positions, Slice).
