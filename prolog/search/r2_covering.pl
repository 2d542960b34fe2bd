:- module(r2_covering,
          [ learn/3,                    % :Evaluator, +Options, -Learned
            best_model/3,               % +Evidence, +Models, -Model
            quality/4                   % +Weight, +MadShare, +RowShare, -Quality
          ]).
:- use_module(library(apply), [exclude/3, foldl/4, maplist/3]).
:- use_module(library(heaps), [add_to_heap/4, empty_heap/1, get_from_heap/4]).
:- use_module(library(lists), [reverse/2, selectchk/3]).
:- use_module(library(option), [option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../logic/r2_conditions').
:- use_module('../logic/r2_specialise').

:- set_prolog_flag(optimise, true).

:- meta_predicate learn(2, +, -).

/** <module> The covering search of R² (Torgo, 1995)

Until enough rows are covered: pick a region, pick its model, and specialise
it into a rule. search/covering/twin.py is this module's twin in Python;
a change here needs the same change there, down to the order of arithmetic.

The questions that it asks are listed in search/questions.py.
*/

:- record search(evaluator, language, weight:number, measure:oneof([own, both]) = both, width:integer = 3,
                 min_rows:integer = 10, cut_terms:number = 0, trace:boolean = false).

%!  learn(:Evaluator, +Options, -Learned) is det.
%
%   Learned is learned(Rules, Kind): terms rule(Conditions, Kind) in the
%   order found, and the kind of model for rows that no rule covers.
%   Options are those of language/2, the fields of the record `search`, and
%
%     - coverage(+Share)
%       Stop once this share of the rows is covered.
%     - known(+Conjunctions)
%       Rules to start from.
%
%   With measure(own), all is as published. With measure(both), a cut is
%   rated by the MAD on both its sides, the side left out becomes a region,
%   and finished rules lose the conditions that they do not need.

learn(Evaluator, Options, learned(Rules, Kind)) :-
    language(Options, Language),
    make_search([evaluator(Evaluator), language(Language)|Options], Search, _),
    option(coverage(Share), Options, 1.0),
    option(known(Known), Options, []),
    asked(Search, models([]), rows(Total, _, Evidence, Models)),
    best_model(Evidence, Models, model(Kind, _, _)),
    Spare is Total - Share*Total + 1.0e-9,
    empty_heap(Empty),
    (   Known == []
    ->  scheduled(Search, [], Empty-0, Agenda0)
    ;   Agenda0 = Empty-0
    ),
    foldl(known_rule(Search), Known, state(Total, Agenda0, []), State),
    covered(Search, Spare, State, Newest),
    reverse(Newest, Found),
    (   search_measure(Search, both)
    ->  foldl(generalised(Search, Known), Found, Found, Rules)
    ;   Rules = Found
    ).

asked(Search, Question, Answer) :-
    search_evaluator(Search, Evaluator),
    call(Evaluator, Question, Answer0),
    Answer = Answer0.

traced(Search, Event) :-
    (   search_trace(Search, true)
    ->  asked(Search, trace(Event), _)
    ;   true
    ).

known_rule(Search, Conditions, State0, State) :-
    asked(Search, models(Conditions), rows(_, _, Evidence, Models)),
    best_model(Evidence, Models, model(Kind, _, _)),
    search_language(Search, Language),
    foldl(left_out(Language), Conditions, []-[], _-Remainders),
    added_rule(Search, rule(Conditions, Kind), Remainders, State0, State).

left_out(Language, Cut, Before-Remainders0, After-Remainders) :-
    restricted(Before, Cut, After),
    with_remainder(Language, Before, Cut, Remainders0, Remainders).

% A state is state(UncoveredRows, Agenda, Rules).
covered(Search, Spare, State0, Rules) :-
    State0 = state(Uncovered, Agenda0, Rules0),
    (   Uncovered > Spare,
        next_region(Search, Region, Agenda0, Agenda)
    ->  asked(Search, models(Region), Rows),
        Rows = rows(Count, New, Evidence, Models),
        traced(Search, region(Region, Count, New)),
        search_min_rows(Search, MinRows),
        (   ( Count >= MinRows ; Region == [] )
        ->  best_model(Evidence, Models, Model),
            specialised(Search, Count, draft(side(Region, Count, New, Evidence, Model), 1.0, []), Draft),
            Draft = draft(side(Conditions, _, _, _, model(Kind, _, _)), _, Remainders),
            added_rule(Search, rule(Conditions, Kind), Remainders, state(Uncovered, Agenda, Rules0), State1),
            revisited(Search, Region, State1, State)
        ;   State = state(Uncovered, Agenda, Rules0)
        ),
        covered(Search, Spare, State, Rules)
    ;   Rules = Rules0
    ).

added_rule(Search, Rule, Remainders, state(_, Agenda0, Rules), state(Uncovered, Agenda, [Rule|Rules])) :-
    Rule = rule(Conditions, Kind),
    asked(Search, cover(Conditions, Kind), Uncovered),
    traced(Search, learned(Conditions, Kind, Uncovered)),
    search_language(Search, Language),
    (   search_measure(Search, both)
    ->  Regions = Remainders
    ;   foldl(with_remainder(Language, []), Conditions, [], Regions)
    ),
    foldl(scheduled(Search), Regions, Agenda0, Agenda).

% As published, a region is one negated condition, and may give many rules.
revisited(Search, Region, state(Uncovered, Agenda0, Rules), state(Uncovered, Agenda, Rules)) :-
    (   search_measure(Search, own),
        Region \== []
    ->  scheduled(Search, Region, Agenda0, Agenda)
    ;   Agenda = Agenda0
    ).

% The agenda is Heap-Serial. The region with most uncovered rows comes first, and of equals the oldest.
scheduled(Search, Region, Heap0-Serial0, Heap-Serial) :-
    asked(Search, uncovered(Region), Count),
    Serial is Serial0 + 1,
    (   Count > 0
    ->  Priority is -Count,
        add_to_heap(Heap0, Priority-Serial, Region, Heap)
    ;   Heap = Heap0
    ).

% Counts only fall, so the first region whose count still holds is the best.
next_region(Search, Region, Heap0-Serial, Agenda) :-
    get_from_heap(Heap0, Priority-_, First, Heap),
    asked(Search, uncovered(First), Count),
    (   Count =:= -Priority
    ->  Region = First,
        Agenda = Heap-Serial
    ;   scheduled(Search, First, Heap-Serial, Agenda1),
        next_region(Search, Region, Agenda1, Agenda)
    ).

%!  best_model(+Evidence, +Models, -Model) is det.
%
%   Model has the lowest MAD once that is raised for its terms, among those
%   with at least two effective rows a term. Models start with the simplest,
%   which also wins ties.

best_model(evidence(_, Rows), [Simplest|Models], Model) :-
    foldl(better_model(Rows), Models, Simplest, Model).

better_model(Rows, Model, Best0, Best) :-
    Model = model(_, Terms, Mad),
    Best0 = model(_, Terms0, Mad0),
    (   Rows >= 2*Terms,
        Mad*(Rows + Terms)/(Rows - Terms) < Mad0*(Rows + Terms0)/(Rows - Terms0)
    ->  Best = Model
    ;   Best = Best0
    ).

%!  quality(+Weight, +MadShare, +RowShare, -Quality) is det.
%
%   Q = weight * GainMAD + (1 - weight) * (1 - LossCOV), from the shares of
%   the first rule's MAD and rows that a specialisation keeps.

quality(Weight, MadShare, RowShare, Quality) :-
    Quality is Weight*(1 - MadShare) + (1 - Weight)*RowShare.

% A draft is draft(Side, MadShare, Remainders), where Side is side(Conditions, Rows, New, Evidence, Model).
% Start is the rows of the first draft.
specialised(Search, Start, Draft0, Draft) :-
    Draft0 = draft(side(Conditions, Count, _, _, model(Kind, _, Mad)), MadShare, _),
    search_weight(Search, Weight),
    (   Mad > 0,
        Weight > 0
    ->  search_width(Search, Usual),
        search_language(Search, Language),
        cuts_wanted(Language, Usual, Width),
        search_measure(Search, Measure),
        Slope is (1 - Weight)*Count/(Weight*Start*MadShare),
        asked(Search, cuts(Conditions, Kind, Width, Measure, Slope), Cuts)
    ;   Cuts = []
    ),
    quality(Weight, MadShare, Count/Start, Quality),
    foldl(better_side(Search, Start, Draft0), Cuts, Quality-Draft0, _-Best),
    (   Best == Draft0
    ->  Draft = Draft0
    ;   specialised(Search, Start, Best, Draft)
    ).

better_side(Search, Start, Draft, cut(Cut, Freedom, Inside, Outside), Best0, Best) :-
    Draft = draft(side(Conditions, _, _, _, _), _, _),
    search_language(Search, Language),
    side(specialisation(Language, Conditions, Cut), Inside, One),
    side(remainder(Language, Conditions, Cut), Outside, Other),
    better_draft(Search, Start, Draft, Freedom, One, Other, Best0, Best1),
    better_draft(Search, Start, Draft, Freedom, Other, One, Best1, Best).

side(Restriction, rows(Count, New, Evidence, Models), side(Conditions, Count, New, Evidence, Model)) :-
    best_model(Evidence, Models, Model),
    (   call(Restriction, Allowed)
    ->  Conditions = Allowed
    ;   Conditions = forbidden
    ).

better_draft(Search, Start, Draft, Freedom, Side, Other, Quality0-Best0, Best) :-
    Side = side(Conditions, Count, New, _, Model),
    Other = side(Remainder, _, _, _, _),
    Draft = draft(Whole, MadShare0, Remainders),
    (   New > 0,
        Conditions \== forbidden,
        search_measure(Search, Measure),
        search_cut_terms(Search, CutTerms),
        mad_ratio(Measure, Whole, CutTerms + Freedom, Side, Other, Ratio),
        MadShare is MadShare0*Ratio,
        search_weight(Search, Weight),
        quality(Weight, MadShare, Count/Start, Quality),
        traced(Search, candidate(Conditions, Count, Model, Quality)),
        Quality > Quality0
    ->  Best = Quality-draft(Side, MadShare, [Remainder|Remainders])
    ;   Best = Quality0-Best0
    ).

% A rule's own MAD falls by merely picking quiet rows. Both sides together gain only if the cut helps.
mad_ratio(own, side(_, _, _, _, model(_, _, Mad0)), _, side(_, _, _, _, model(_, _, Mad)), _, Ratio) :-
    Ratio is Mad/Mad0.
mad_ratio(both, Whole, CutTerms, Side, Other, Ratio) :-
    Whole = side(_, _, _, evidence(Weight, Rows), model(_, Terms0, Mad0)),
    Side = side(_, _, _, evidence(Weight1, _), model(_, Terms1, Mad1)),
    Other = side(Remainder, _, _, evidence(Weight2, _), model(_, Terms2, Mad2)),
    Remainder \== forbidden,
    Terms is Terms1 + Terms2 + CutTerms,
    Terms < Rows,
    Mad is (Weight1*Mad1 + Weight2*Mad2)/Weight,
    Ratio is (Mad*(Rows + Terms)/(Rows - Terms)) / (Mad0*(Rows + Terms0)/(Rows - Terms0)).

% Widen a rule that is still in the theory, and drop the rules that it then subsumes.
generalised(Search, Known, Rule, Rules0, Rules) :-
    Rule = rule(Conditions0, Kind),
    (   \+ memberchk(Conditions0, Known),
        memberchk(Rule, Rules0),
        needless_condition(Search, Rule, Conditions)
    ->  asked(Search, models(Conditions), rows(_, _, Evidence, Models)),
        best_model(Evidence, Models, model(WiderKind, _, _)),
        Wider = rule(Conditions, WiderKind),
        traced(Search, widened(Conditions0, Conditions)),
        exclude(subsumed(Known, Conditions, rule(Conditions0, Kind)), Rules0, Rules1),
        maplist(swapped(Rule, Wider), Rules1, Rules2),
        generalised(Search, Known, Wider, Rules2, Rules)
    ;   Rules = Rules0
    ).

% The rule's model must do nearly as well on the rows it gains as their own rules, which were fitted to them.
needless_condition(Search, rule(Conditions0, Kind), Conditions) :-
    Conditions0 \== [],
    asked(Search, widenings(Conditions0, Kind), Widenings),
    search_language(Search, Language),
    search_cut_terms(Search, CutTerms),
    pair_member(Cut, added(Rows, Own, Present), Conditions0, Widenings),
    Own*Rows =< Present*(Rows + min(CutTerms, Rows/4)),
    selectchk(Cut, Conditions0, Conditions),
    allowed(Language, Conditions),
    !.

pair_member(X, Y, [X|_], [Y|_]).
pair_member(X, Y, [_|Xs], [_|Ys]) :-
    pair_member(X, Y, Xs, Ys).

subsumed(Known, Wider, Spared, Rule) :-
    Rule \== Spared,
    Rule = rule(Conditions, _),
    subsumes(Wider, Conditions),
    \+ memberchk(Conditions, Known).

swapped(Old, New, Rule0, Rule) :-
    (   Rule0 == Old
    ->  Rule = New
    ;   Rule = Rule0
    ).
