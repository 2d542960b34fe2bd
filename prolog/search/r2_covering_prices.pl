:- module(r2_covering_prices,
          [ evaluator_prices/1,         % -Prices
            cut_terms/3,                % +Rows, +Columns, -Terms
            width/2,                    % ?Measure, ?Width
            expected_mad/3,             % +Model, +Rows, -Mad
            best_model/3,               % +Rows, +Models, -Model
            quality/4,                  % +Weight, +MadShare, +RowShare, -Quality
            widening_pays/2             % +CutTerms, +Added
          ]).

:- set_prolog_flag(optimise, true).

/** <module> What terms and cuts cost in the covering search

Every price of that search is in this file. search/covering/twin_prices.py
repeats it, down to the order of arithmetic.

A model is model(Kind, Terms, MAD). Rows are effective rows: so many rows of
equal weight would tell as much.
*/

%!  evaluator_prices(-Prices) is det.
%
%   What the evaluator needs to choose terms and to rank cuts. A term that is
%   the best of N must gain Term + Choice*ln(N), in units of noise variance.

evaluator_prices(prices(Term, Choice, Factor, Surcharge, LevelsATerm)) :-
    Term = 2,                           % Akaike's price
    Choice = 1,                         % half of what the best of N gains by chance, since steps are also shrunk
    Factor = 0.75,                      % a product pays this share of a term's price for each of its factors
    Surcharge = 10,                     % a term that rests on a handful of rows pays so many times its price
    LevelsATerm = 3.                    % ordering so many levels by their residuals fits noise as one term does

%!  cut_terms(+Rows, +Columns, -Terms) is det.
%
%   A cut counts as Terms coefficients: its column, its threshold, and more
%   as there are more cuts to choose from. Terms is rounded, so that the last
%   digit of a logarithm cannot part the two engines.

cut_terms(Rows, Columns, Terms) :-
    Exact is 2 + log(Rows*max(1, Columns))/2,
    Terms is floor(100*Exact + 0.5)/100.0.

%!  width(?Measure, ?Width) is nondet.
%
%   Of the cuts that a quick pass rates best, Width get the whole lattice
%   fitted. Under the measure `own`, each side of a cut counts as one.

width(both, 3).
width(own, 6).

%!  expected_mad(+Model, +Rows, -Mad) is det.
%
%   The MAD to expect on new rows (Quinlan, 1992).

expected_mad(model(_, Terms, Fitted), Rows, Mad) :-
    Mad is Fitted*(Rows + Terms)/(Rows - Terms).

%!  best_model(+Rows, +Models, -Model) is det.
%
%   Model has the lowest expected MAD, among those with at least two rows a
%   term. Models start with the simplest, which also wins ties.

best_model(Rows, [Simplest|Models], Model) :-
    best_model(Models, Rows, Simplest, Model).

best_model([], _, Best, Best).
best_model([Model|Models], Rows, Best0, Best) :-
    Model = model(_, Terms, _),
    (   Rows >= 2*Terms,
        expected_mad(Model, Rows, Mad),
        expected_mad(Best0, Rows, Mad0),
        Mad < Mad0
    ->  best_model(Models, Rows, Model, Best)
    ;   best_model(Models, Rows, Best0, Best)
    ).

%!  quality(+Weight, +MadShare, +RowShare, -Quality) is det.
%
%   Torgo's Q = weight * GainMAD + (1 - weight) * (1 - LossCOV), from the
%   shares of the region's MAD and rows that a specialisation keeps.

quality(Weight, MadShare, RowShare, Quality) :-
    Quality is Weight*(1 - MadShare) + (1 - Weight)*RowShare.

%!  widening_pays(+CutTerms, +Added) is semidet.
%
%   A rule's model does nearly as well on the rows that it would gain as
%   their present rules, which were fitted to them.

widening_pays(CutTerms, added(Rows, OwnError, PresentError)) :-
    Allowance is min(CutTerms, Rows/4), % however few the rows, their error may rise by a quarter at most
    OwnError*Rows =< PresentError*(Rows + Allowance).
