:- module(r2_prices,
          [ prices/5,                   % +Stage, +Table, +Found, +Terms, -Prices
            term_price/2,               % +Prices, -Price
            condition_price/2,          % +Prices, -Price
            rule_price/4                % +Prices, +Conditions, +Terms, -Price
          ]).

:- set_prolog_flag(optimise, true).

/** <module> What terms and conditions must gain to be in an additive theory

Prices, like gains, are in units of noise variance.
*/

%!  prices(+Stage, +Table, +Found, +Terms, -Prices) is det.
%
%   Table is table(Rows, Columns, Discount), and the theory has Terms
%   coefficients. Found is how many rules the growth has added.
%
%   The base price is the gain that chance could give. It rises with the
%   columns to choose from, and for a condition falls as the rules found show
%   that the table has structure. On many rows, gains too small to matter
%   are still no chance, so prices rise with the rows for each coefficient.
%
%   Stage is one of:
%
%     - growth
%       Prices are those of a larger theory, since weak rules lead to others.
%     - revision
%     - leftovers
%       After an outline has explained nearly all, a small gain is most
%       likely chance.
%     - outline
%       A condition must explain a share of all the error that is left.

prices(growth, Table, Found, Terms, Prices) :-
    Hoped is Found + 12,
    Larger is Terms + 250,
    prices(revision, Table, Hoped, Larger, Prices).
prices(revision, table(Rows, Columns, Discount), Found, Terms, prices(Term, Condition)) :-
    Scale is Discount * (1 + Rows/(29*(Terms + 70))),
    Term is round(300*Scale*(1 + log(max(1, Columns/128))))/100.0,
    Condition is Scale * (13 + 3*log(max(1, Columns)) - 2.4*log(max(1, min(Found + 1, 30)))).
prices(leftovers, table(Rows, Columns, Discount), _, Terms, Prices) :-
    Dearer is 1.7*Discount,
    prices(revision, table(Rows, Columns, Dearer), 0, Terms, Prices).
prices(outline, Table, _, _, prices(Term, Condition)) :-
    prices(growth, Table, 0, 0, prices(Term0, Condition0)),
    arg(1, Table, Rows),
    Condition is max(Condition0, 0.03*Rows),
    Term is max(Term0, 0.003*Rows).

%!  term_price(+Prices, -Price) is det.
%!  condition_price(+Prices, -Price) is det.

term_price(prices(Price, _), Price).
condition_price(prices(_, Price), Price).

%!  rule_price(+Prices, +Conditions, +Terms, -Price) is det.
%
%   A rule adds one cut to a region that the search already knew, so only
%   one of its conditions pays in full.

rule_price(prices(Term, Condition), Conditions, Terms, Price) :-
    length(Conditions, Count),
    Price is Terms*Term + min(Count, 1 + (Count - 1)*0.2)*Condition.
