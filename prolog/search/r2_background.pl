:- module(r2_background,
          [ serve/0
          ]).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(library(time), [call_with_time_limit/2]).
:- use_module(r2_audit,
              [unreachable_predicate/4, stated_pattern/3, tried_patterns/3, probed_solutions/3, body_part/2]).
:- use_module('../runtime/r2_sidecar', [serve/1, reply/1, message_text/2]).

/** <module> Run a user's file of background knowledge

The file is the user's own program, and may loop, halt or eat the stack. So
it runs in a sidecar. It is loaded into the module `background`, beside
attribute/2.
*/

:- dynamic
    background:forbid/1,
    background:attribute/2,
    directive/1.                        % Goal

seconds(5).

% Endless recursion meets this within the time limit, and no real file needs as much.
stack_bytes(256_000_000).

hook(feature(_, _)).
hook(concept(_, _)).
hook(forbid(_)).
hook(known_rule(_)).

%!  serve is det.

serve :-
    stack_bytes(Bytes),
    set_prolog_flag(stack_limit, Bytes),
    serve(obey).

%!  obey(+Request) is det.
%
%   The reply is fault(Line, Message), where 0 is no line, or else ok(Answer):
%
%     - load(File, Text, Attributes): `loaded`. Attributes are Name-Type pairs.
%     - solutions(Name/Arity, Most): a Line-Solution pair for each.
%     - unreachable(File): [Line-Name/Arity] for a predicate that nothing calls, or [].
%     - idle(Names): Line-Head for each clause that gives nothing, or bans none of Names.
%     - bans(Names): condition(Name) and term(Name), where forbidden.
%     - mentions: Line-Mention for what each clause of forbid/1 is about.
%     - forbidden(Conditions): whether a rule may not have them.
%
%   In a head or a mention, any(value) stands for a variable.

obey(Request) :-
    seconds(Seconds),
    nb_setval(r2_line, 0),
    nb_setval(r2_fault, none),
    catch(call_with_time_limit(Seconds, answer(Request, Answer)), Error, note_fault(Error)),
    nb_getval(r2_fault, Fault),
    (   Fault == none
    ->  reply(ok(Answer))
    ;   reply(Fault)
    ).

answer(load(File, Text, Attributes), loaded) :-
    file_directory_name(File, Folder),
    (   exists_directory(Folder)
    ->  working_directory(_, Folder)
    ;   true
    ),
    op(700, xfx, background:in),
    forall(( hook(Head), functor(Head, Name, Arity) ),
           ( dynamic(background:Name/Arity), discontiguous(background:Name/Arity) )),
    forall(member(Name-Type, Attributes), assertz(background:attribute(Name, Type))),
    setup_call_cleanup(open_string(Text, Stream), load_files(background:File, [stream(Stream)]), close(Stream)).
answer(solutions(Name/Arity, Most), Solutions) :-
    functor(Goal, Name, Arity),
    findall(Line-Goal, limit(Most, ( background:Goal, must_be_plain(Goal), nb_getval(r2_line, Line) )), Solutions).
answer(unreachable(File), Unreachable) :-
    findall(Root, ( hook(Root) ; directive(Root) ; Root = term_expansion(_, _) ; Root = goal_expansion(_, _) ), Roots),
    findall(Line-Indicator, unreachable_predicate(File, Roots, Indicator, Line), Unreachable).
answer(idle(Names), Clauses) :-
    findall(Line-Pattern,
            ( hook(Head),
              hook_clause(Head, Line, Body),
              \+ body_part(Body, goal(!)),      % its purpose may be to stop later clauses
              is_idle(Head, Body, Names),
              pattern(Head, Pattern)
            ),
            Clauses).
answer(bans(Names), Bans) :-
    findall(Ban, ( member(Name, Names), ban(Name, Ban), once(background:forbid(Ban)) ), Bans).
answer(mentions, Mentions) :-
    findall(Line-Pattern,
            ( hook_clause(forbid(What), Line, Body), mention(What, Body, Mention), pattern(Mention, Pattern) ),
            Mentions).
answer(forbidden(Conditions), Answer) :-
    (   background:forbid(rule(Conditions))
    ->  Answer = true
    ;   Answer = false
    ).

% A clause that a directive asserted has no line.
hook_clause(Head, Line, Body) :-
    clause(background:Head, Body),
    (   Body = (nb_setval(r2_line, Marked), _)
    ->  Line = Marked
    ;   Line = 0
    ).

ban(Name, condition(Name)).
ban(Name, term(Name)).

is_idle(forbid(What), Body, Names) :-
    !,
    nonvar(What),
    ban(Name, What),
    \+ ( member(Name, Names), background:Body ).
is_idle(_, Body, _) :-
    \+ background:Body.

mention(What, _, forbid(What)).
mention(What, Body, forbid(Solution)) :-
    \+ subsumes_term(rule(_), What),
    probed_solutions(What, Body, Solutions),
    member(Solution, Solutions).
mention(rule(Conditions), Body, Pattern) :-
    stated_pattern(Conditions, Body, Pattern).
mention(rule(Conditions), Body, tried(Patterns)) :-
    tried_patterns(Conditions, Body, Patterns).

% A term that the codec can carry. The open tail of a list becomes one more blank.
pattern(Term, Pattern) :-
    (   var(Term)
    ->  Pattern = any(value)
    ;   string(Term)
    ->  Pattern = string(Term)
    ;   Term = [First|Rest]
    ->  pattern(First, Head),
        pattern(Rest, Tail),
        ( is_list(Tail) -> Pattern = [Head|Tail] ; Pattern = [Head, Tail] )
    ;   compound(Term)
    ->  compound_name_arguments(Term, Name, Arguments),
        maplist(pattern, Arguments, Patterns),
        Pattern =.. [Name|Patterns]
    ;   Pattern = Term
    ).

must_be_plain(Term) :-
    (   ground(Term),
        acyclic_term(Term)
    ->  true
    ;   throw(r2_unbound(Term))
    ).

% Only the first fault counts: later ones may follow from it.
note_fault(Error) :-
    nb_getval(r2_fault, none),
    !,
    fault_line(Error, Line),
    fault_text(Error, Text),
    nb_setval(r2_fault, fault(Line, Text)).
note_fault(_).

fault_line(error(syntax_error(_), Place), Line) :-
    ( Place = stream(_, Line, _, _) ; Place = file(_, Line, _, _) ),
    !.
fault_line(_, Line) :-
    prolog_load_context(module, background),
    source_location(_, Line),
    !.
fault_line(_, Line) :-
    nb_getval(r2_line, Line).

fault_text(Error, Text) :-
    (   sub_term(Cause, Error),
        nonvar(Cause),
        ( Cause = time_limit_exceeded ; Cause = time_limit_exceeded(_) ; Cause = resource_error(_) )
    ->  seconds(Seconds),
        format(string(Text), "this does not finish within ~d seconds and the stack limit", [Seconds])
    ;   Error = r2_unbound(Term)
    ->  format(string(Text), "~W has an unbound variable", [Term, [quoted(true), max_depth(12)]])
    ;   Error = r2_variable(Name)
    ->  format(string(Text), "~w is a variable, which matches anything. For the column, write ~q", [Name, Name])
    ;   Error = r2_elsewhere(Module)
    ->  format(string(Text), "what is stated in the module ~q has no effect here", [Module])
    ;   without_context(Error, Plain),
        message_text(Plain, Text)
    ).

without_context(error(Formal, _), error(Formal, _)) :- !.
without_context(Error, Error).

:- multifile user:message_hook/3, user:term_expansion/2.

% Loading prints errors and goes on, so catch them where they are printed.
user:message_hook(Message, Kind, _) :-
    prolog_load_context(module, background),
    (   Kind == error
    ;   Kind == warning,
        ( Message = goal_failed(_, _) ; Message = error(_, _) ; Message = unhandled_exception(_) )
    ),
    note_fault(Message).

user:message_hook(ignored_weak_import(background, Module:Name/Arity), _, _) :-
    functor(Head, Name, Arity),
    hook(Head),
    note_fault(r2_elsewhere(Module)).
user:message_hook(singletons(_, Names), _, _) :-
    prolog_load_context(module, background),
    member(Name, Names),
    background:attribute(Name, _),
    note_fault(r2_variable(Name)).

% A directive may call the user's helpers, unless it only declares them.
user:term_expansion(Term, _) :-
    prolog_load_context(module, background),
    ( Term = (:- Goal) ; Term = (?- Goal) ),
    \+ ( nonvar(Goal), functor(Goal, Name, 1), memberchk(Name, [dynamic, discontiguous, multifile, table]) ),
    assertz(directive(Goal)),
    fail.
user:term_expansion(Term, _) :-
    prolog_load_context(module, background),
    ( Term = (Module:Head :- _) ; Term = Module:Head ),
    Module \== background,
    nonvar(Head),
    hook(Head),
    note_fault(r2_elsewhere(Module)),
    fail.
% Each step leaves its line behind, for errors and for solutions.
user:term_expansion(Term, Marked) :-
    prolog_load_context(module, background),
    \+ memberchk(Term, [begin_of_file, (:- module(_, _))]),     % as a clause autoloads a library
    source_location(_, Line),
    nb_setval(r2_line, Line),
    (   Term = (Head :- Body)
    ->  Marked = (Head :- nb_setval(r2_line, Line), Body, nb_setval(r2_line, Line))
    ;   Head = Term,
        Marked = (Head :- nb_setval(r2_line, Line), true)
    ),
    nonvar(Head),
    \+ \+ hook(Head).
