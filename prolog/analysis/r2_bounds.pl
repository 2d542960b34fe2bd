:- module(r2_bounds,
          [ bounds/3,                   % +Region, -Low, -High
            bounds/5                    % +Region, -Low, -High, -LowCase, -HighCase
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(r2_boxes, [box_holds/2]).
:- use_module(r2_branch, [least/5, better/3, cut_boxes/4, probe_point/3, out_of_budget/1]).
:- use_module(r2_ceiling, [every_rule/1, reaching_box/4, value_ceiling/4]).
:- use_module('../theory/r2_facts', [prediction_limits/2, target_unit/1]).
:- use_module('../theory/r2_layout', [named_tests/2]).
:- use_module('../theory/r2_points', [point_case/2, tidy_point/3]).
:- use_module('../theory/r2_predict', [held_prediction/2, point_prediction/2]).
:- use_module(r2_regions, [must_be_bounded/1, region_boxes/3]).

:- set_prolog_flag(optimise, true).

/** <module> The lowest and highest prediction over a region
*/

%!  bounds(+Region, -Low, -High) is semidet.
%!  bounds(+Region, -Low, -High, -LowCase, -HighCase) is semidet.
%
%   Every case in Region, a list of conditions, is predicted between Low and
%   High. The two cases come within 1% of the target's spread of those.
%   Fails if Region holds no case.
%
%   @error budget_exhausted(bounds(Low, High)), with sound but loose bounds.

bounds(Region, Low, High) :-
    extremes(Region, _, _, Low-_, High-_).

bounds(Region, Low, High, LowCase, HighCase) :-
    extremes(Region, Boxes, Bystanders, Low-LowPoint, High-HighPoint),
    extreme_case(Boxes, Bystanders, Low, LowPoint, LowCase),
    extreme_case(Boxes, Bystanders, High, HighPoint, HighCase).

extremes(Region, Boxes, Bystanders, Lowest, Highest) :-
    named_tests(Region, Tests),
    must_be_bounded(Tests),
    region_boxes(Tests, Boxes, Bystanders),
    extreme(-1.0, Boxes, LowEnd, Low, LowPoint),
    extreme(1.0, Boxes, HighEnd, High, HighPoint),
    (   LowEnd-HighEnd == proved-proved
    ->  Lowest = Low-LowPoint,
        Highest = High-HighPoint
    ;   out_of_budget(bounds(Low, High))
    ).

% A score is the prediction times -Sign, since the search is for the least.
extreme(Sign, Boxes, End, Bound, Point) :-
    target_unit(Unit),
    Tolerance is 0.005*Unit,
    every_rule(Rules),
    least(visit_for_extreme(Sign, Tolerance), Boxes, Rules, Tolerance, outcome(End, Floor, _-Point)),
    End-Point \== proved-none,
    Padded is -Sign*(Floor - 1.0e-10*Unit - 1.0e-14*abs(Floor)),
    held_prediction(Padded, Bound).

visit_for_extreme(Sign, Tolerance, node(Box, Rules, Depth), Best0, Best, Floor, Parts) :-
    value_ceiling(Rules, Sign, Box, Ceiling),
    Ceiling = ceiling(Top, Gains, Cut),
    Floor is -Top,
    findall(Score-Point,
            ( probe_point(Box, Gains, Point), box_holds(Box, Point), extreme_score(Sign, Tolerance, Point, Score) ),
            Found),
    foldl(better, Found, Best0, Best),
    Best = Least-_,
    Height is -Least,
    (   Top > Height,
        reaching_box(Ceiling, Height, Box, Promising)
    ->  cut_boxes(Cut, Depth, Promising, Parts)
    ;   Parts = []
    ).

% Nothing beats a prediction at its limit, so that ends the search.
extreme_score(Sign, Tolerance, Point, Score) :-
    point_prediction(Point, Prediction),
    (   prediction_limits(Low, High),
        Sign*Prediction >= max(Sign*Low, Sign*High) - Tolerance
    ->  Score = -1.0e300
    ;   Score is -Sign*Prediction
    ).

extreme_case(Boxes, Bystanders, Bound, Point0, Case) :-
    tidy_point(nearly_extreme(Boxes, Bound), Point0, Point),
    point_case(Point, Used),
    append(Used, Bystanders, Case).

nearly_extreme(Boxes, Bound, Point) :-
    once(( member(Box, Boxes), box_holds(Box, Point) )),
    point_prediction(Point, Prediction),
    target_unit(Unit),
    abs(Prediction - Bound) =< 0.006*Unit.
