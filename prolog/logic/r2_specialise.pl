:- module(r2_specialise,
          [ language/2,                 % +Options, -Language
            allowed/2,                  % +Language, +Conditions
            specialisation/4,           % +Language, +Conditions0, +Cut, -Conditions
            remainder/4,                % +Language, +Conditions0, +Cut, -Conditions
            with_remainder/5,           % +Language, +Conditions, +Cut, +Regions0, -Regions
            cuts_wanted/3,              % +Language, +Usual, -Count
            difference/4                % +Language, +General, +Specific, -Conditions
          ]).
:- use_module(library(lists), [subtract/3]).
:- use_module(library(option), [option/3]).
:- use_module(r2_conditions).

:- set_prolog_flag(optimise, true).

/** <module> Which specialisations exist, and which are allowed

Both learners restrict rules through this module.
*/

%!  language(+Options, -Language) is det.
%
%   Language says which conjunctions a rule may have. Options:
%
%     - levels(+Pairs)
%       Attribute-Set for each nominal attribute.
%     - max_conditions(+Count)
%     - forbidden(:Closure)
%       call(Closure, Conditions) succeeds for a conjunction that no rule
%       may have. The default is `none`.

language(Options, language(Levels, Most, Forbidden)) :-
    option(levels(Levels), Options, []),
    option(max_conditions(Most), Options, 1000),
    option(forbidden(Forbidden), Options, none).

%!  allowed(+Language, +Conditions) is semidet.

allowed(language(_, Most, Forbidden), Conditions) :-
    length(Conditions, Count),
    Count =< Most,
    (   Forbidden == none
    ->  true
    ;   \+ call(Forbidden, Conditions)
    ).

%!  specialisation(+Language, +Conditions0, +Cut, -Conditions) is semidet.
%
%   Conditions is allowed, and is Conditions0 with Cut added or tightened.

specialisation(Language, Conditions0, Cut, Conditions) :-
    restricted(Conditions0, Cut, Conditions),
    Conditions \== Conditions0,
    allowed(Language, Conditions).

%!  remainder(+Language, +Conditions0, +Cut, -Conditions) is semidet.
%
%   Conditions is allowed, and is the part of Conditions0 that Cut leaves out.

remainder(Language, Conditions0, Cut, Conditions) :-
    arg(1, Language, Levels),
    negation(Levels, Cut, Negation),
    specialisation(Language, Conditions0, Negation, Conditions).

%!  with_remainder(+Language, +Conditions, +Cut, +Regions0, -Regions) is det.
%
%   Regions is Regions0 with the remainder in front, if that is allowed.

with_remainder(Language, Conditions, Cut, Regions0, Regions) :-
    (   remainder(Language, Conditions, Cut, Region)
    ->  Regions = [Region|Regions0]
    ;   Regions = Regions0
    ).

%!  cuts_wanted(+Language, +Usual, -Count) is det.
%
%   Ask for more cuts than Usual if the best ones may be forbidden.

cuts_wanted(language(_, _, Forbidden), Usual, Count) :-
    (   Forbidden == none
    ->  Count = Usual
    ;   Count is 4*Usual
    ).

%!  difference(+Language, +General, +Specific, -Conditions) is semidet.
%
%   Conditions is General without Specific, where one cut tells them apart.

difference(Language, General, Specific, Conditions) :-
    subtract(Specific, General, [Cut]),
    subsumes(General, Specific),
    remainder(Language, General, Cut, Conditions).
