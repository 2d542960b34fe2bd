:- module(r2_prices,
          [ prices/5,                   % +Stage, +Table, +Found, +Terms, -Prices
            table_of/2,                 % +Options, -Table
            table_rows/2,               % +Table, -Rows
            term_prices/2,              % +Prices, -TermPrices
            condition_price/2,          % +Prices, -Price
            rule_price/4,               % +Prices, +Conditions, +Terms, -Price
            input_fee/5,                % +Prices, +Table, +Used, +All, -Fee
            move_price/2                % ?What, ?Price
          ]).
:- use_module(library(option), [option/2, option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).

:- set_prolog_flag(optimise, true).

/** <module> What each part of an additive theory must gain to be in it

A gain is a fall in the squared error, over the noise variance. So a term
that is pure noise gains about 1, and the best of N such terms about 2 ln N.
Every price of the additive search is in this file.
*/

:- record table(rows:integer, columns:integer, discount:number).
:- record prices(slope:float, condition:float).

%!  table_of(+Options, -Table) is det.
%
%   Options are rows(Count), columns(Count) and in_committee(Boolean).

table_of(Options, Table) :-
    option(rows(Rows), Options),
    option(columns(Columns), Options),
    option(in_committee(InCommittee), Options, false),
    discount(InCommittee, Discount),
    make_table([rows(Rows), columns(Columns), discount(Discount)], Table).

% Averaging removes much of what a committee's member overfits.
discount(true, 0.75).
discount(false, 1).

%!  prices(+Stage, +Table, +Found, +Terms, -Prices) is det.
%
%   The prices for a theory of Terms coefficients, to which the growth has
%   added Found rules. Stage is one of:
%
%     - revision
%       The prices at which a theory is kept.
%     - growth
%       Those of a larger theory, since weak rules lead to others.
%     - outline
%       A condition must explain a share of all the error that is left.
%     - leftovers
%       After an outline has explained nearly all, a small gain is most
%       likely chance.

prices(revision, Table, Found, Terms, Prices) :-
    marked_up(1, Table, Found, Terms, Prices).
prices(growth, Table, Found, Terms, Prices) :-
    hoped_for(MoreRules, MoreTerms),
    Hoped is Found + MoreRules,
    Larger is Terms + MoreTerms,
    marked_up(1, Table, Hoped, Larger, Prices).
prices(leftovers, Table, _, Terms, Prices) :-
    leftovers_markup(Markup),
    marked_up(Markup, Table, 0, Terms, Prices).
prices(outline, Table, _, _, prices(Slope, Condition)) :-
    prices(growth, Table, 0, 0, prices(Slope0, Condition0)),
    table_rows(Table, Rows),
    outline_shares(SlopeShare, ConditionShare),
    Slope is max(Slope0, SlopeShare*Rows),
    Condition is max(Condition0, ConditionShare*Rows).

hoped_for(12, 250).
leftovers_markup(1.7).
outline_shares(0.003, 0.03).

marked_up(Markup, Table, Found, Terms, prices(Slope, Condition)) :-
    table_discount(Table, Discount),
    table_rows(Table, Rows),
    table_columns(Table, Columns),
    readability_factor(Rows, Terms, Factor),
    Scale is Markup*Discount*Factor,
    slope_by_chance(Columns, BySlope),
    condition_by_chance(Columns, Found, ByCondition),
    Slope is Scale*BySlope,
    Condition is Scale*ByCondition.

% On many rows, a gain too small to be worth reading about is still no chance.
% So prices rise with the rows that there are for each coefficient.
readability_factor(Rows, Terms, Factor) :-
    RowsThatDouble = 29,                % rows for each coefficient, at which prices double
    FreeTerms = 70,                     % a theory is priced as if it had this many more
    Factor is 1 + Rows/(RowsThatDouble*(Terms + FreeTerms)).

slope_by_chance(Columns, Price) :-
    Usual = 3,                          % noise gains more once in twelve times
    Shortlist = 128,                    % of more columns, the slopes are already the pick
    Price is Usual*(1 + log(max(1, Columns/Shortlist))).

% Chance grows with the columns to choose from, but the rules found so far show that the table has structure.
condition_by_chance(Columns, Found, Price) :-
    OneColumn = 13,                     % the best cut of one column, with a model on each side, seldom gains more
    ByColumns = 3,
    ByRules = 2.4,
    EnoughRules = 30,
    Price is OneColumn + ByColumns*log(max(1, Columns)) - ByRules*log(max(1, min(Found + 1, EnoughRules))).

%!  term_prices(+Prices, -TermPrices) is det.
%
%   TermPrices is what the evaluator needs to choose a rule's terms:
%   term_prices(Slope, RootSlope, Product, Level, Surcharge). They are
%   rounded, since they cross the bridge with most questions.

term_prices(Prices, term_prices(Slope, RootSlope, Product, Level, Surcharge)) :-
    prices_slope(Prices, Exact),
    Slope is round(100*Exact)/100.0,
    RootSlope is round(80*Exact)/100.0, % no search singled these out
    Product is round(170*Exact)/100.0,  % there are more of them to choose from
    Level = 0.7,                        % what each level adds by chance to a cut that ordered them by their residuals
    Surcharge = 10.                     % on a handful of rows, a term must stand about five standard errors from 0

%!  condition_price(+Prices, -Price) is det.

condition_price(Prices, Price) :-
    prices_condition(Prices, Price).

%!  rule_price(+Prices, +Conditions, +Terms, -Price) is det.
%
%   A rule adds one cut to a region that the search already knew, so only
%   one of its conditions pays in full.

rule_price(prices(Slope, Condition), Conditions, Terms, Price) :-
    FurtherShare = 0.2,
    length(Conditions, Count),
    Price is Terms*Slope + min(Count, 1 + (Count - 1)*FurtherShare)*Condition.

%!  input_fee(+Prices, +Table, +Used, +All, -Fee) is det.
%
%   An input that no condition tests must earn Fee prices beyond those of its
%   terms, to be in the theory at all. That is Schwarz's ln(Rows), and more
%   where only Used of All inputs are of use.

input_fee(Prices, Table, Used, All, Fee) :-
    prices_slope(Prices, Slope),
    table_rows(Table, Rows),
    Rarity is max(All, 1)/max(Used, 1),
    Fee is (1 + log(Rows*Rarity*Rarity))/Slope - 1.

%!  move_price(?What, ?Price) is nondet.
%
%   A threshold, or a level that changes sides, can gain less than Price by
%   chance. It then stays.

move_price(threshold, 4).
move_price(level, 2).
