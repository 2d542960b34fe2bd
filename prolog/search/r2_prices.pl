:- module(r2_prices,
          [ prices/5,                   % +Stage, +Table, +Found, +Terms, -Prices
            table_of/2,                 % +Options, -Table
            table_rows/2,               % +Table, -Rows
            term_prices/2,              % +Prices, -TermPrices
            condition_price/2,          % +Prices, -Price
            rule_price/4,               % +Prices, +Conditions, +Terms, -Price
            effect_price/5,             % +Prices, +Table, +Freedom, +Standing, -Price
            point_price/2,              % +Prices, -Price
            banning_root_products/2,    % +TermPrices0, -TermPrices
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
    option(detail(Detail), Options, 1),
    discount(InCommittee, ForCommittee),
    Discount is ForCommittee/Detail,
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

hoped_for(10, 150).
leftovers_markup(1.7).
outline_shares(0.003, 0.03).

marked_up(Markup, Table, Found, Terms, prices(Slope, Condition)) :-
    table_discount(Table, Discount),
    table_rows(Table, Rows),
    table_columns(Table, Columns),
    readability_factor(Rows, Terms, Factor),
    SlopesRiseSlower = 0.9,             % one more slope is less to read than one more condition
    slope_by_chance(Columns, BySlope),
    condition_by_chance(Columns, Found, ByCondition),
    Slope is Markup*Discount*Factor**SlopesRiseSlower*BySlope,
    Condition is Markup*Discount*Factor*ByCondition.

% On many rows, a gain too small to be worth reading about is still no chance.
% So prices rise with the rows that there are for each coefficient.
readability_factor(Rows, Terms, Factor) :-
    RowsThatDouble = 45,                % rows for each coefficient, at which prices double
    FreeTerms = 100,                    % a theory is priced as if it had this many more
    Factor is 1 + Rows/(RowsThatDouble*(Terms + FreeTerms)).

% Akaike's price, at which a term improves predictions as often as it harms them.
usual_slope_price(2).

slope_by_chance(Columns, Price) :-
    usual_slope_price(Usual),
    Shortlist = 128,                    % of more columns, the slopes are already the pick
    ByColumns = 3.5,                    % above the 2 of pure chance, since each false slope makes the noise seem smaller
    Price is Usual + ByColumns*log(max(1, Columns/Shortlist)).

% Chance grows with the columns to choose from, but the rules found so far show that the table has structure.
condition_by_chance(Columns, Found, Price) :-
    OneColumn = 19.5,                   % the best cut of one column, with a model on each side, seldom gains more
    ByColumns = 2.3,
    ByRules = 2.3,
    EnoughRules = 30,
    Price is OneColumn + ByColumns*log(max(1, Columns)) - ByRules*log(max(1, min(Found + 1, EnoughRules))).

%!  term_prices(+Prices, -TermPrices) is det.
%
%   TermPrices is what the evaluator needs to choose a rule's terms:
%   term_prices(Slope, RootSlope, Product, RootProduct, Level, Surcharge).
%   They are rounded, since they cross the bridge with most questions.

term_prices(Prices, term_prices(Slope, RootSlope, Product, Product, Level, Surcharge)) :-
    prices_slope(Prices, Exact),
    Slope is round(100*Exact)/100.0,
    Product is round(225*Exact)/100.0,  % there are more of them to choose from
    RootSlope is round(90*Exact)/100.0, % no search singled these out
    Level = 0.7,                        % what each level adds by chance to a cut that ordered them by their residuals
    Surcharge = 10.                     % on a handful of rows, a term must stand about five standard errors from 0

%!  banning_root_products(+TermPrices0, -TermPrices) is det.
%
%   No product can pay to stand in the first rule.

banning_root_products(term_prices(Slope, RootSlope, Product, _, Level, Surcharge),
                      term_prices(Slope, RootSlope, Product, 1.0e99, Level, Surcharge)).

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
    Fee is (1 + log(Rows) + 2*log(Rarity))/Slope - 1.

%!  move_price(?What, ?Price) is nondet.
%
%   A threshold, or a level that changes sides, can gain less than Price by
%   chance. It then stays.

move_price(threshold, 4).
move_price(level, 2).

%!  effect_price(+Prices, +Table, +Freedom, +Standing, -Price) is det.
%
%   What the evidence for a curve or a table must reach. Evidence already
%   allows for chance, so its degrees of Freedom pay only for being read.
%   Standing is `used` if the theory has the column anyway, or else
%   new(Used, All), as for input_fee/5.

effect_price(Prices, Table, Freedom, Standing, Price) :-
    InSlopes = 0.8,
    FreedomShare = 0.4,                 % a point of a curve is less to read than a term of a formula
    prices_slope(Prices, Slope),
    usual_slope_price(Usual),
    ForReading is max(Slope - Usual, 0),
    effect_fee(Standing, Prices, Table, Fee),
    Price is Slope*(InSlopes + Fee) + FreedomShare*Freedom*ForReading.

% A theory's first column pays in full, so that noise stays one constant.
effect_fee(used, _, _, 0).
effect_fee(new(Used, All), Prices, Table, Fee) :-
    LaterShare = 0.6,
    input_fee(Prices, Table, Used, All, Full),
    Share is LaterShare + (1 - LaterShare)/max(Used, 1),
    Fee is max(0, Share*Full).

%!  point_price(+Prices, -Price) is det.
%
%   What a point of a curve, or a distinct value of a table, must be worth
%   to be kept.

point_price(Prices, Price) :-
    InSlopes = 0.6,
    prices_slope(Prices, Slope),
    Price is InSlopes*Slope.
