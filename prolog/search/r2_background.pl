:- module(r2_background,
          [ serve/0,
            reply/2                     % +Request, -Reply
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(library(time), [call_with_time_limit/2]).
:- use_module('../logic/r2_conditions', [op(_, _, in)]).

/** <module> Run a user's file of background knowledge

The file is the user's own program, and may loop, halt or eat the stack. So
it runs in a process of its own, which serve/0 keeps answering requests. It is
loaded into the module `background`, beside attribute/2.
*/

:- dynamic background:forbid/1.

seconds(5).

hook(feature(_, _)).
hook(concept(_, _)).
hook(forbid(_)).
hook(known_rule(_)).

%!  serve is det.
%
%   Answer each term on standard input with a line on standard output. What
%   the user's program writes goes to standard error, and it reads nothing.

serve :-
    stream_property(In, alias(user_input)),
    stream_property(Out, alias(user_output)),
    set_stream(Out, encoding(utf8)),
    prompt(_, ''),
    open_string("", Nothing),
    set_stream(Nothing, alias(user_input)),
    set_stream(user_error, alias(user_output)),
    set_input(Nothing),
    set_output(user_error),
    repeat,
    read(In, Request),
    (   Request == end_of_file
    ->  !
    ;   reply(Request, Reply),
        format(Out, '~W~n', [Reply, [quoted(true), ignore_ops(true), module(system)]]),
        flush_output(Out),
        fail
    ).

%!  reply(+Request, -Reply) is det.
%
%   Reply is fault(Line, Message), where 0 is no line, or else ok(Answer):
%
%     - load(File, Text, Attributes): `loaded`. Attributes are Name-Type pairs.
%     - solutions(Name/Arity, Most): a Line-Solution pair for each.
%     - bans(Names): condition(Name) and term(Name), where forbidden.
%     - mentions: Line-Term for each forbid/1 head and each condition in it.
%     - forbidden(Conditions): whether a rule may not have them.

reply(Request, Reply) :-
    seconds(Seconds),
    nb_setval(r2_line, 0),
    nb_setval(r2_fault, none),
    catch(call_with_time_limit(Seconds, answer(Request, Answer)), Error, note_fault(Error)),
    nb_getval(r2_fault, Fault),
    (   Fault == none
    ->  Reply = ok(Answer)
    ;   Reply = Fault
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
    dynamic(background:attribute/2),
    forall(member(Name-Type, Attributes), assertz(background:attribute(Name, Type))),
    setup_call_cleanup(open_string(Text, Stream), load_files(background:File, [stream(Stream)]), close(Stream)).
answer(solutions(Name/Arity, Most), Solutions) :-
    functor(Goal, Name, Arity),
    findall(Line-Goal, limit(Most, ( background:Goal, must_be_plain(Goal), nb_getval(r2_line, Line) )), Solutions).
answer(bans(Names), Bans) :-
    findall(Ban, ( member(Name, Names), member(Ban, [condition(Name), term(Name)]), once(background:forbid(Ban)) ), Bans).
answer(mentions, Mentions) :-
    findall(Line-Mention,
            ( clause(background:forbid(What), Body),
              once(( Body = (nb_setval(r2_line, Line), _) ; Line = 0 )),
              mention(What, Body, Mention),
              term_variables(Mention, Variables),
              blanks(Variables)
            ),
            Mentions).
answer(forbidden(Conditions), Answer) :-
    (   background:forbid(rule(Conditions))
    ->  Answer = true
    ;   Answer = false
    ).

mention(What, _, forbid(What)).
mention(What, Body, Condition) :-
    nonvar(What),
    What = rule(_),
    sub_term(Condition, What-Body),
    compound(Condition),
    member(Condition, [Name > _, Name =< _, Name in _]),
    atom(Name).

blanks([]).
blanks([any(value)|Variables]) :-
    blanks(Variables).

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
    ;   without_context(Error, Plain),
        phrase(prolog:translate_message(Plain), Lines),
        with_output_to(string(Text), print_message_lines(current_output, '', Lines))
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

% Each step leaves its line behind, for errors and for solutions.
user:term_expansion(Term, Marked) :-
    prolog_load_context(module, background),
    source_location(_, Line),
    nb_setval(r2_line, Line),
    (   Term = (Head :- Body)
    ->  Marked = (Head :- nb_setval(r2_line, Line), Body, nb_setval(r2_line, Line))
    ;   Head = Term,
        Marked = (Head :- nb_setval(r2_line, Line), true)
    ),
    nonvar(Head),
    \+ \+ hook(Head).
