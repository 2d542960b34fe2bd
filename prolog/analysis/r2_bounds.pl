:- module(r2_bounds,
          [ bounds/3,                   % +Region, -Low, -High
            bounds/5                    % +Region, -Low, -High, -LowCase, -HighCase
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(r2_affine, [contracted_box/4, with_cut/3]).
:- use_module(r2_boxes, [box_holds/2]).
:- use_module(r2_branch,
              [ minimise/3, node_box/2, node_rules/2, node_depth/2, unbeatable_score/1, better/3, cut_boxes/4,
                probe_point/4, out_of_budget/1
              ]).
:- use_module(r2_regions, [must_be_bounded/1, region_boxes/3, region_grid/2]).
:- use_module(r2_timing, [best_moments/4]).
:- use_module(r2_upper_bound, [every_rule/1, prediction_bound/4]).
:- use_module('../theory/r2_advice', [must_be_open/2]).
:- use_module('../theory/r2_facts', [prediction_limits/2, rounding_margin/2, target_unit/1]).
:- use_module('../theory/r2_layout', [named_tests/2]).
:- use_module('../theory/r2_points', [point_case/2, tidy_point/3]).
:- use_module('../theory/r2_predict', [held_prediction/2, point_prediction/2]).

:- set_prolog_flag(optimise, true).

/** <module> The lowest and highest prediction over a region
*/

% Shares of the target's spread. A bound is promised to be within 1% of a real
% prediction: the search may use up the first, and rounding the case the second.
bound_tolerance(search, 0.005).
bound_tolerance(case, 0.006).

%!  bounds(+Region, --Low, --High) is semidet.
%!  bounds(+Region, --Low, --High, --LowCase, --HighCase) is semidet.
%
%   Every case in Region, a list of conditions, is predicted between Low and
%   High. The two cases come within 1% of the target's spread of those.
%   Fails if Region holds no case.
%
%   @error budget_exhausted(bounds(Low, High)), with sound but loose bounds.

bounds(Region, Low, High) :-
    extremes(Region, _, _, Low-_, High-_).

bounds(Region, Low, High, LowCase, HighCase) :-
    must_be_open([LowCase, HighCase], 'put a variable there, and state what the case must hold in the region'),
    extremes(Region, Boxes, UnusedCase, Low-LowPoint, High-HighPoint),
    extreme_case(Boxes, UnusedCase, Low, LowPoint, LowCase),
    extreme_case(Boxes, UnusedCase, High, HighPoint, HighCase).

extremes(Region, Boxes, UnusedCase, Low-LowPoint, High-HighPoint) :-
    must_be_open([Low, High], 'put a variable there and compare it, as in bounds([], Low, _), Low >= 0'),
    named_tests(Region, Tests),
    must_be_bounded(Tests),
    region_boxes(Tests, Boxes, UnusedCase),
    region_grid(Boxes, Grid),
    extreme(-1.0, Grid, Boxes, LowEnd, Least, LowPoint),
    extreme(1.0, Grid, Boxes, HighEnd, Most, HighPoint),
    (   LowEnd-HighEnd == proved-proved
    ->  Low = Least,
        High = Most
    ;   out_of_budget(bounds(Least, Most))
    ).

% A score is the prediction times -Sign, since the search is for the least.
extreme(Sign, Grid, Boxes, End, Extreme, Point) :-
    target_unit(Unit),
    bound_tolerance(search, Share),
    Tolerance is Share*Unit,
    every_rule(Rules),
    minimise([visit(visit_for_extreme(Sign, Grid, Tolerance)), rules(Rules), grid(Grid), tolerance(Tolerance)],
             Boxes, outcome(End, Lower, _-Point)),
    End-Point \== proved-none,
    rounding_margin(Lower, Margin),
    Padded is -Sign*(Lower - Margin),
    held_prediction(Padded, Extreme).

visit_for_extreme(Sign, Grid, Tolerance, Node, Incumbent0, Incumbent, Lower, Parts) :-
    node_box(Node, Box),
    node_rules(Node, Rules),
    prediction_bound(Rules, Sign, Box, Bound),
    Bound = bound(Upper, Shapes, _, _),
    best_moments(Box, Shapes, Moments, Proposal),
    with_cut(Proposal, Bound, bound(_, _, Cut, _)),
    findall(Date-near(Moment, 0.0), member(Date-Moment, Moments), Timing),
    append(Shapes, Timing, Aims),
    Lower is -Upper,
    findall(Score-Point,
            ( probe_point(Grid, Box, Aims, Point),
              box_holds(Box, Point),
              extreme_score(Sign, Tolerance, Point, Score)
            ),
            Found),
    foldl(better, Found, Incumbent0, Incumbent),
    Incumbent = Least-_,
    Level is -Least,
    (   Upper > Level,
        contracted_box(Bound, Level, Box, Promising)
    ->  node_depth(Node, Depth),
        cut_boxes(Cut, Depth, Promising, Parts)
    ;   Parts = []
    ).

% Nothing beats a prediction at its limit, so that ends the search.
extreme_score(Sign, Tolerance, Point, Score) :-
    point_prediction(Point, Prediction),
    (   prediction_limits(Low, High),
        Sign*Prediction >= max(Sign*Low, Sign*High) - Tolerance
    ->  unbeatable_score(Score)
    ;   Score is -Sign*Prediction
    ).

extreme_case(Boxes, UnusedCase, Extreme, Point0, Case) :-
    tidy_point(nearly_extreme(Boxes, Extreme), Point0, Point),
    point_case(Point, Used),
    append(Used, UnusedCase, Case).

nearly_extreme(Boxes, Extreme, Point) :-
    once(( member(Box, Boxes), box_holds(Box, Point) )),
    point_prediction(Point, Prediction),
    target_unit(Unit),
    bound_tolerance(case, Share),
    abs(Prediction - Extreme) =< Share*Unit.
