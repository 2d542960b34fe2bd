:- module(r2_covering_state,
          [ search_of/3,                % :Evaluator, +Options, -Search
            search_language/2,
            search_weight/2,
            search_measure/2,
            search_min_rows/2,
            search_cut_terms/2,
            search_overlap/2,
            asked/3,                    % +Search, +Question, -Answer
            traced/2,                   % +Search, +Event
            described/3,                % +Search, +Conditions, -Region
            region_of/3,                % +Conditions, +Description, -Region
            region_rule/2,              % +Region, -Rule
            region_conditions/2,
            region_rows/2,
            region_uncovered/2,
            region_weight/2,
            region_effective_rows/2,
            region_model/2,
            set_uncovered_of_region/3
          ]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../logic/r2_specialise', [language/2]).
:- use_module(r2_covering_prices, [best_model/3, cut_terms/3]).

:- meta_predicate search_of(2, +, -).

/** <module> What the steps of the covering search share

A search holds the settings and the evaluator. A region is the rows that meet
some conditions, with the best model for them.
*/

% Overlap says whether a rule may cover rows of the regions that wait.
:- record search(evaluator, language, weight, measure, min_rows, cut_terms, overlap, trace).
:- record region(conditions, rows, uncovered, weight, effective_rows, model).

%!  search_of(:Evaluator, +Options, -Search) is det.
%
%   r2_covering:learn/3 explains Options.

search_of(Evaluator, Options, search(Evaluator, Language, Weight, Measure, MinRows, CutTerms, Overlap, Trace)) :-
    language(Options, Language),
    option(weight(Weight), Options),
    option(measure(Measure), Options, both),
    option(min_rows(MinRows), Options),
    option(rows(Rows), Options),
    option(columns(Columns), Options),
    cut_terms(Rows, Columns, CutTerms),
    option(known(Known), Options, []),
    (   Measure == both,
        Known == []
    ->  Overlap = false
    ;   Overlap = true
    ),
    option(trace(Trace), Options, false).

%!  asked(+Search, +Question, -Answer) is det.

asked(Search, Question, Answer) :-
    search_evaluator(Search, Evaluator),
    call(Evaluator, Question, Answer0),
    Answer = Answer0.

%!  traced(+Search, +Event) is det.

traced(Search, Event) :-
    (   search_trace(Search, true)
    ->  asked(Search, trace(Event), _)
    ;   true
    ).

%!  described(+Search, +Conditions, -Region) is det.

described(Search, Conditions, Region) :-
    asked(Search, models(Conditions), Description),
    region_of(Conditions, Description, Region).

%!  region_of(+Conditions, +Description, -Region) is det.
%
%   Description is the evaluator's, of the rows that meet Conditions.

region_of(Conditions, Description, region(Conditions, Rows, Uncovered, Weight, EffectiveRows, Model)) :-
    Description = rows(Rows, Uncovered, evidence(Weight, EffectiveRows), Models),
    best_model(EffectiveRows, Models, Model).

%!  region_rule(+Region, -Rule) is det.

region_rule(Region, rule(Conditions, Kind)) :-
    region_conditions(Region, Conditions),
    region_model(Region, model(Kind, _, _)).
