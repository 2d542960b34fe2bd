:- module(r2_covering,
          [ learn/3                     % :Evaluator, +Options, -Learned
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(heaps), [add_to_heap/4, empty_heap/1, get_from_heap/4]).
:- use_module(library(lists), [reverse/2]).
:- use_module(library(option), [option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../logic/r2_conditions', [restricted/3]).
:- use_module('../logic/r2_specialise', [with_remainder/5]).
:- use_module(r2_covering_prices, [evaluator_prices/1]).
:- use_module(r2_covering_state).
:- use_module(r2_drafting, [specialised/4]).
:- use_module(r2_widening, [widened/4]).

:- set_prolog_flag(optimise, true).

:- meta_predicate learn(2, +, -).

/** <module> The covering search of R² (Torgo, 1995)

Until enough rows are covered: pick a region, pick its model, and specialise
it into a rule. search/covering/twin.py is this search's twin in Python;
a change here needs the same change there, down to the order of arithmetic.

The questions that it asks are listed in search/questions.py.
*/

% How many rows are uncovered, the regions that wait, and the rules so far, newest first.
:- record progress(uncovered, agenda, rules).

%!  learn(:Evaluator, +Options, -Learned) is det.
%
%   Learned is learned(Rules, Kind): terms rule(Conditions, Kind) in the
%   order found, and the kind of model for rows that no rule covers.
%   Options are those of language/2, and:
%
%     - rows(+Count), columns(+Count)
%       The size of the table.
%     - min_rows(+Count)
%       The fewest rows that a rule may have.
%     - weight(+Share)
%       What the MAD counts for in a rule's quality.
%     - coverage(+Share)
%       Stop once this share of the rows is covered.
%     - known(+Conjunctions)
%       Rules to start from.
%     - trace(+Boolean)
%       Whether to tell the evaluator of each step.
%     - measure(+Measure)
%       With `own`, all is as published. With `both`, a cut is rated by the
%       MAD on both its sides, the side left out becomes a region, and
%       finished rules lose the conditions that they do not need.

learn(Evaluator, Options, learned(Rules, Kind)) :-
    search_of(Evaluator, Options, Search),
    evaluator_prices(Prices),
    asked(Search, use_prices(Prices), _),
    described(Search, [], Whole),
    region_rule(Whole, rule(_, Kind)),
    option(known(Known), Options, []),
    started(Search, Whole, Known, Progress0),
    option(coverage(Share), Options, 1.0),
    region_rows(Whole, Total),
    Spare is Total - Share*Total + 1.0e-9,      % rounding must not ask for one more row
    covered(Search, Spare, Progress0, Progress),
    progress_rules(Progress, Newest),
    reverse(Newest, Found),
    (   search_measure(Search, both)
    ->  widened(Search, Known, Found, Rules)
    ;   Rules = Found
    ).

started(Search, Whole, Known, Progress) :-
    region_rows(Whole, Total),
    empty_agenda(Empty),
    (   Known == []
    ->  scheduled(Whole, Empty, Agenda),
        Progress = progress(Total, Agenda, [])
    ;   foldl(with_known_rule(Search), Known, progress(Total, Empty, []), Progress)
    ).

with_known_rule(Search, Conditions, Progress0, Progress) :-
    described(Search, Conditions, Region),
    with_rule(Search, Region, Progress0, Progress1),
    search_language(Search, Language),
    (   search_measure(Search, both)
    ->  foldl(left_out(Language), Conditions, []-[], _-Opened)
    ;   negations(Search, Conditions, Opened)
    ),
    foldl(opened(Search), Opened, Progress1, Progress).

% What each condition leaves out of those before it.
left_out(Language, Cut, Before-Remainders0, After-Remainders) :-
    restricted(Before, Cut, After),
    with_remainder(Language, Before, Cut, Remainders0, Remainders).

negations(Search, Conditions, Negations) :-
    search_language(Search, Language),
    foldl(with_remainder(Language, []), Conditions, [], Negations).

% Learn rules until no more than Spare rows are uncovered, or no region is left.
covered(Search, Spare, Progress0, Progress) :-
    (   progress_uncovered(Progress0, Uncovered),
        Uncovered > Spare,
        progress_agenda(Progress0, Agenda0),
        next_region(Search, Region, Agenda0, Agenda)
    ->  set_agenda_of_progress(Agenda, Progress0, Progress1),
        worked_on(Search, Region, Progress1, Progress2),
        covered(Search, Spare, Progress2, Progress)
    ;   Progress = Progress0
    ).

worked_on(Search, Region, Progress0, Progress) :-
    region_conditions(Region, Conditions),
    region_rows(Region, Rows),
    region_uncovered(Region, Uncovered),
    traced(Search, region(Conditions, Rows, Uncovered)),
    search_min_rows(Search, MinRows),
    (   ( Rows >= MinRows ; Conditions == [] )
    ->  specialised(Search, Region, Narrowed, Remainders),
        with_rule(Search, Narrowed, Progress0, Progress1),
        search_measure(Search, Measure),
        followed_up(Measure, Search, step(Conditions, Narrowed, Remainders), Progress1, Progress)
    ;   Progress = Progress0
    ).

with_rule(Search, Region, progress(_, Agenda, Rules), progress(Uncovered, Agenda, [Rule|Rules])) :-
    region_rule(Region, Rule),
    Rule = rule(Conditions, Kind),
    asked(Search, cover(Conditions, Kind), Uncovered),
    traced(Search, learned(Conditions, Kind, Uncovered)).

% The remainders lie outside the new rule, so what is known of them still holds.
followed_up(both, _, step(_, _, Remainders), Progress0, Progress) :-
    foldl(waiting, Remainders, Progress0, Progress).
% As published, a region is one negated condition, and may give many rules.
followed_up(own, Search, step(Start, Narrowed, _), Progress0, Progress) :-
    region_conditions(Narrowed, Conditions),
    negations(Search, Conditions, Negations),
    foldl(opened(Search), Negations, Progress0, Progress1),
    (   Start == []
    ->  Progress = Progress1
    ;   opened(Search, Start, Progress1, Progress)
    ).

opened(Search, Conditions, Progress0, Progress) :-
    (   asked(Search, uncovered(Conditions), 0)
    ->  Progress = Progress0
    ;   described(Search, Conditions, Region),
        waiting(Region, Progress0, Progress)
    ).

waiting(Region, Progress0, Progress) :-
    progress_agenda(Progress0, Agenda0),
    scheduled(Region, Agenda0, Agenda),
    set_agenda_of_progress(Agenda, Progress0, Progress).

% The region with most uncovered rows comes first, and of equals the oldest.
empty_agenda(agenda(Heap, 0)) :-
    empty_heap(Heap).

scheduled(Region, agenda(Heap0, Serial0), agenda(Heap, Serial)) :-
    region_uncovered(Region, Uncovered),
    Serial is Serial0 + 1,
    (   Uncovered > 0
    ->  Priority is -Uncovered,
        add_to_heap(Heap0, Priority-Serial, Region, Heap)
    ;   Heap = Heap0
    ).

% Counts only fall, so the first region whose count still holds is the best.
next_region(Search, Region, agenda(Heap0, Serial), Agenda) :-
    get_from_heap(Heap0, _, First, Heap),
    uncovered_now(Search, First, Uncovered),
    (   region_uncovered(First, Uncovered)
    ->  Region = First,
        Agenda = agenda(Heap, Serial)
    ;   set_uncovered_of_region(Uncovered, First, Recounted),
        scheduled(Recounted, agenda(Heap, Serial), Agenda1),
        next_region(Search, Region, Agenda1, Agenda)
    ).

uncovered_now(Search, Region, Uncovered) :-
    (   search_overlap(Search, true)
    ->  region_conditions(Region, Conditions),
        asked(Search, uncovered(Conditions), Uncovered)
    ;   region_uncovered(Region, Uncovered)
    ).
