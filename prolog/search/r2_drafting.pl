:- module(r2_drafting,
          [ specialised/4               % +Search, +Region, -Narrowed, -Remainders
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../logic/r2_specialise', [cuts_wanted/3, remainder/4, specialisation/4]).
:- use_module(r2_covering_prices, [expected_mad/3, quality/4, width/2]).
:- use_module(r2_covering_state).

:- set_prolog_flag(optimise, true).

/** <module> Specialise a region into a rule, one cut at a time

A draft is the rule so far: its region, its MAD as a share of the first
draft's, its quality Q, and the regions that its cuts left out, newest first.
*/

:- record draft(region, mad_share, quality, remainders).

%!  specialised(+Search, +Region, -Narrowed, -Remainders) is det.
%
%   Narrowed is Region after every cut that raises Q. Remainders are the
%   sides that those cuts left out.

specialised(Search, Region, Narrowed, Remainders) :-
    search_weight(Search, Weight),
    quality(Weight, 1.0, 1.0, Quality),
    region_rows(Region, FirstRows),
    climbed(Search, FirstRows, draft(Region, 1.0, Quality, []), Draft),
    draft_region(Draft, Narrowed),
    draft_remainders(Draft, Remainders).

climbed(Search, FirstRows, Draft0, Draft) :-
    promising_cuts(Search, FirstRows, Draft0, Cuts),
    foldl(better_cut(Search, FirstRows, Draft0), Cuts, Draft0, Best),
    (   Best == Draft0
    ->  Draft = Draft0
    ;   climbed(Search, FirstRows, Best, Draft)
    ).

% Slope is what Q gives for a share of the draft's rows, over what it takes for a share of its MAD.
promising_cuts(Search, FirstRows, Draft, Cuts) :-
    draft_region(Draft, Region),
    region_rows(Region, Rows),
    region_model(Region, model(Kind, _, Mad)),
    search_weight(Search, Weight),
    search_min_rows(Search, MinRows),
    Mad > 0,
    Weight > 0,
    Rows >= 2*MinRows,
    !,
    search_measure(Search, Measure),
    width(Measure, Usual),
    search_language(Search, Language),
    cuts_wanted(Language, Usual, Width),
    draft_mad_share(Draft, MadShare),
    Slope is (1 - Weight)*Rows/(Weight*FirstRows*MadShare),
    region_conditions(Region, Conditions),
    asked(Search, cuts(Conditions, Kind, Width, Measure, Slope), Cuts).
promising_cuts(_, _, _, []).

better_cut(Search, FirstRows, Draft, cut(Cut, Freedom, InsideRows, OutsideRows), Best0, Best) :-
    draft_region(Draft, Whole),
    region_conditions(Whole, Conditions),
    search_language(Search, Language),
    (   specialisation(Language, Conditions, Cut, Narrower)
    ->  region_of(Narrower, InsideRows, Inside)
    ;   Inside = forbidden
    ),
    (   remainder(Language, Conditions, Cut, Rest)
    ->  region_of(Rest, OutsideRows, Outside)
    ;   Outside = forbidden
    ),
    better_side(Search, FirstRows, Draft, split(Inside, Outside, Freedom), Best0, Best1),
    better_side(Search, FirstRows, Draft, split(Outside, Inside, Freedom), Best1, Best).

better_side(Search, FirstRows, Draft, Split, Best0, Best) :-
    (   narrowed(Search, FirstRows, Draft, Split, Candidate),
        draft_quality(Candidate, Quality),
        draft_quality(Best0, Quality0),
        Quality > Quality0
    ->  Best = Candidate
    ;   Best = Best0
    ).

% The draft that keeps the first side of a split. It must be allowed, and cover a new row.
narrowed(Search, FirstRows, Draft, Split, draft(Kept, MadShare, Quality, [Left|Remainders])) :-
    Draft = draft(Whole, MadShare0, _, Remainders),
    Split = split(Kept, Left, _),
    Kept \== forbidden,
    region_uncovered(Kept, Uncovered),
    Uncovered > 0,
    search_measure(Search, Measure),
    mad_ratio(Measure, Search, Whole, Split, Ratio),
    MadShare is MadShare0*Ratio,
    region_rows(Kept, Rows),
    RowShare is Rows/FirstRows,
    search_weight(Search, Weight),
    quality(Weight, MadShare, RowShare, Quality),
    region_conditions(Kept, Conditions),
    region_model(Kept, Model),
    traced(Search, candidate(Conditions, Rows, Model, Quality)).

% A rule's own MAD falls by merely picking quiet rows. Both sides together gain only if the cut helps.
mad_ratio(own, _, Whole, split(Kept, _, _), Ratio) :-
    region_model(Whole, model(_, _, Before)),
    region_model(Kept, model(_, _, After)),
    Ratio is After/Before.
mad_ratio(both, Search, Whole, split(Kept, Left, Freedom), Ratio) :-
    Left \== forbidden,
    terms_and_error(Kept, KeptTerms, KeptError),
    terms_and_error(Left, LeftTerms, LeftError),
    search_cut_terms(Search, CutTerms),
    Terms is KeptTerms + LeftTerms + (CutTerms + Freedom),
    region_effective_rows(Whole, Rows),
    Terms < Rows,
    region_weight(Whole, Weight),
    Mad is (KeptError + LeftError)/Weight,
    expected_mad(model(both, Terms, Mad), Rows, After),
    region_model(Whole, Model),
    expected_mad(Model, Rows, Before),
    Ratio is After/Before.

terms_and_error(Region, Terms, Error) :-
    region_model(Region, model(_, Terms, Mad)),
    region_weight(Region, Weight),
    Error is Weight*Mad.
