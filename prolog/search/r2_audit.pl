:- module(r2_audit,
          [ unreachable_predicate/4,    % +File, +Roots, -Indicator, -Line
            stated_pattern/3,           % +Conditions, +Body, -Pattern
            tried_patterns/3,           % ?Conditions, +Body, -Patterns
            probed_solutions/3,         % ?Template, +Body, -Solutions
            body_part/2                 % +Body, -Part
          ]).
:- use_module(library(apply), [maplist/2]).
:- use_module(library(lists), [append/3, member/2, min_member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(library(terms), [term_size/2]).
:- use_module('../logic/r2_conditions', [op(_, _, in)]).

/** <module> Find what has no effect in a background file

The file has been loaded into the module `background`. These checks read its
clauses, and run them on unbound arguments to see what they look for.
*/

:- dynamic noted/2.                     % Key, Term

% A probe leaves unbound what a clause expects to be given, so it may never end.
% These limits are far beyond what a list of columns needs, yet cost milliseconds.
probe_limit(solutions, 1000).
probe_limit(inferences, 200_000).
probe_limit(cells, 300).                % of one term; a larger one comes from a generator such as length/2

% A probe offers rules of up to this many conditions.
longest_probed_rule(4).

%!  unreachable_predicate(+File, +Roots:list, -Indicator, -Line) is semidet.
%
%   The first predicate in File that the goals in Roots can never call. A term
%   that is passed as an argument may be a closure, so it counts as a call.

unreachable_predicate(File, Roots, Indicator, Line) :-
    findall(Callee, ( member(Root, Roots), callee(Root, Callee) ), Start),
    reachable(Start, [], Reached),
    findall(First-Unused,
            ( own_predicate(Unused, Head),
              Unused = Name/_,
              \+ memberchk(Unused, Reached),
              \+ sub_atom(Name, 0, _, _, $),
              \+ sub_atom(Name, 0, _, _, '__aux'),
              clause(background:Head, _, Clause),
              clause_property(Clause, file(File)),
              clause_property(Clause, line_count(First))
            ),
            Unreachable),
    min_member(Line-Indicator, Unreachable).

own_predicate(Name/Arity, Head) :-
    current_predicate(Name, background:Head),
    \+ predicate_property(background:Head, imported_from(_)),
    functor(Head, Name, Arity).

reachable([], Reached, Reached).
reachable([Indicator|Waiting], Reached0, Reached) :-
    (   memberchk(Indicator, Reached0)
    ->  reachable(Waiting, Reached0, Reached)
    ;   findall(Callee, predicate_callee(Indicator, Callee), Found),
        sort(Found, Callees),
        append(Callees, Waiting, Next),
        reachable(Next, [Indicator|Reached0], Reached)
    ).

predicate_callee(Name/Arity, Callee) :-
    functor(Head, Name, Arity),
    clause(background:Head, Body),
    (   callee(Body, Callee)
    ;   compound(Head),
        arg(_, Head, Argument),
        part_callee(data(Argument), Callee)
    ).

callee(Body, Callee) :-
    body_part(Body, Part),
    part_callee(Part, Callee).

part_callee(goal(Goal), Name/Arity) :-
    name_and_arity(Goal, Name, Arity),
    own_predicate(Name/Arity, _).
part_callee(data(Term), Name/Arity) :-
    sub_term(Closure, Term),
    name_and_arity(Closure, Name, Given),
    own_predicate(Name/Arity, _),
    Arity >= Given.

name_and_arity(Term, Name, Arity) :-
    (   atom(Term)
    ->  Name = Term,
        Arity = 0
    ;   compound(Term),
        compound_name_arity(Term, Name, Arity)
    ).

%!  body_part(+Body, -Part) is nondet.
%
%   Part is goal(Goal) for each goal in Body, at any depth of meta-calls, and
%   data(Term) for each argument that is no goal.

body_part(Body, _) :-
    \+ callable(Body),
    !,
    fail.
body_part(Body, Part) :-
    ( Body = _:Goal ; Body = _^Goal ),
    !,
    body_part(Goal, Part).
body_part(Goal, goal(Goal)).
body_part(Goal, Part) :-
    compound(Goal),
    arg(Position, Goal, Argument),
    (   predicate_property(background:Goal, meta_predicate(Modes)),
        arg(Position, Modes, Mode),
        memberchk(Mode, [0, ^])
    ->  body_part(Argument, Part)
    ;   Part = data(Argument)
    ).

%!  stated_pattern(+Conditions, +Body, -Pattern) is nondet.
%
%   What the clause `forbid(rule(Conditions)) :- Body` plainly looks for:
%   whole(List) for all of a rule's conditions, part(Condition) for one, and
%   name(Name) for any other mention of an attribute.

stated_pattern(Conditions, _, whole(Conditions)) :-
    nonvar(Conditions).
stated_pattern(Conditions, Body, Pattern) :-
    body_part(Body, goal(Goal)),
    looks_for(Goal, List, Pattern),
    List == Conditions,
    arg(1, Pattern, Sought),
    nonvar(Sought).
stated_pattern(_, Body, name(Name)) :-
    body_part(Body, data(Term)),
    sub_term(Condition, Term),
    compound(Condition),
    member(Condition, [Name > _, Name =< _, Name in _]),
    atom(Name),
    \+ current_arithmetic_function(Name).

looks_for(member(Condition, List), List, part(Condition)).
looks_for(memberchk(Condition, List), List, part(Condition)).
looks_for(select(Condition, List, _), List, part(Condition)).
looks_for(List = Whole, List, whole(Whole)).
looks_for(List == Whole, List, whole(Whole)).

%!  tried_patterns(?Conditions, +Body, -Patterns) is det.
%
%   Run Body on rules whose conditions are unbound. Patterns are the terms that
%   it matches them with, in its helpers too, whether or not it then succeeds.

tried_patterns(Conditions, Body, Patterns) :-
    retractall(noted(_, _)),
    longest_probed_rule(Longest),
    forall(( between(1, Longest, Length), is_of_length(Conditions, Length) ),
           probe(( maplist(note_when_bound, Conditions), background:Body ), maplist(note, Conditions))),
    findall(Pattern, ( retract(noted(_, Pattern)), nonvar(Pattern) ), Patterns).

is_of_length(Conditions, Length) :-
    length(Unbound, Length),
    Conditions = Unbound.

note_when_bound(Condition) :-
    freeze(Condition, note(Condition)).

%!  probed_solutions(?Template, +Body, -Solutions) is det.
%
%   As findall/3, but it stops quietly at an error or at the limits of a probe.

probed_solutions(Template, Body, Solutions) :-
    retractall(noted(_, _)),
    probe(background:Body, note(Template)),
    findall(Solution, retract(noted(_, Solution)), Solutions).

probe(Goal, OnSolution) :-
    probe_limit(solutions, Solutions),
    probe_limit(inferences, Inferences),
    catch(call_with_inference_limit(forall(limit(Solutions, Goal), OnSolution), Inferences, _), error(_, _), true).

note(Term) :-
    copy_term_nat(Term, Plain),
    (   acyclic_term(Plain),
        probe_limit(cells, Most),
        term_size(Plain, Cells),
        Cells =< Most,
        variant_sha1(Plain, Key),
        \+ noted(Key, _)
    ->  assertz(noted(Key, Plain))
    ;   true
    ).
