:- module(r2_worker,
          [ serve/0
          ]).
:- use_module(library(apply), [exclude/3, maplist/3, maplist/4]).
:- use_module(library(lists), [same_length/2]).
:- use_module(library(modules), [in_temporary_module/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module(r2_sidecar, [serve/1, reply/1, message_text/2]).

/** <module> A sidecar that answers Python's queries on one theory

The exported theory is in the module `user`. A request is some example/3 facts,
and then query(Text, Limit). Its replies are solution(Text, Bindings), and
perhaps error(Message).

Each query has a thread and a module of its own, so that the clauses, flags
and global variables that it makes are gone afterwards.
*/

:- dynamic given_example/3.

%!  serve is det.

serve :-
    serve(obey).

obey(example(Row, Case, Actual)) :-
    assertz(given_example(Row, Case, Actual)).
obey(query(Text, Limit)) :-
    thread_create(answer(Text, Limit), Thread),
    thread_join(Thread, Status),
    (   Status == true
    ->  true
    ;   format(string(Message), 'The query ended early: ~q.', [Status]),    % silence would read as `false`
        reply(error(Message))
    ),
    retractall(given_example(_, _, _)).

answer(Text, Limit) :-
    catch(in_temporary_module(Module, add_examples(Module), solve(Module, Text, Limit)), Error, report(Error)).

add_examples(Module) :-
    (   given_example(_, _, _)
    ->  Body = r2_worker:given_example(Row, Case, Actual)
    ;   Body = ( print_message(warning, r2_worker(no_examples)), fail )
    ),
    assertz(Module:(example(Row, Case, Actual) :- Body)).

solve(Module, Text, Limit) :-
    one_goal(Text, Module, Goal, Named),
    Module:note_variable_names(Named),
    exclude(is_hidden, Named, Shown),
    forall(limit(Limit, Module:Goal), reply_solution(Shown)).

% The full stop is optional.
one_goal(Text, Module, Goal, Named) :-
    (   holds_no_term(Text)
    ->  throw(r2_worker(no_goal))
    ;   term_string(Read, Text, [variable_names(Named), module(Module), subterm_positions(Position)])
    ),
    (   arg(2, Position, End),
        sub_string(Text, End, _, 0, After),
        split_string(After, "", " \t\r\n.", [Rest]),
        \+ holds_no_term(Rest)
    ->  throw(r2_worker(second_goal(Rest)))
    ;   nonvar(Read), Read = (?- Asked)
    ->  Goal = Asked
    ;   Goal = Read
    ).

% Only layout and comments. What term_string/2 makes of these differs between versions.
holds_no_term(Text) :-
    setup_call_cleanup(open_string(Text, Stream), catch(read(Stream, Term), error(_, _), fail), close(Stream)),
    Term == end_of_file.

is_hidden(Name=_) :-
    sub_atom(Name, 0, _, _, '_').

reply_solution(Bindings) :-
    maplist(binding_reply, Bindings, Texts, Pairs),
    (   Texts == []
    ->  Text = true
    ;   atomic_list_concat(Texts, ', ', Text)
    ),
    reply(solution(Text, Pairs)).

binding_reply(Name=Value, Text, [Name, Plain]) :-
    term_text(Value, 699, Written),
    format(string(Text), '~w = ~w', [Name, Written]),
    (   acyclic_term(Value)
    ->  plain_value(Value, Plain)
    ;   Plain = Written
    ).

% What the term codec can carry. A case becomes case(Pairs), and any other compound its text.
plain_value(Value, Plain) :-
    (   var(Value)
    ->  Plain = unbound(variable)
    ;   ( integer(Value) ; atom(Value) ; string(Value) )
    ->  Plain = Value
    ;   number(Value)
    ->  (   float(Value), float_class(Value, Class), memberchk(Class, [nan, infinite])
        ->  ( Class == nan -> Plain = float(nan) ; Value > 0 -> Plain = float(inf) ; Plain = float('-inf') )
        ;   Plain is float(Value)
        )
    ;   is_list(Value)
    ->  (   Value \== [],
            maplist(case_pair, Value, Pairs),
            sort(1, @<, Pairs, Distinct),
            same_length(Distinct, Pairs)
        ->  Plain = case(Pairs)
        ;   maplist(plain_value, Value, Plain)
        )
    ;   term_text(Value, 1200, Plain)
    ).

case_pair(Pair, [Name, Plain]) :-
    nonvar(Pair),
    Pair = (Name=Value),
    atom(Name),
    plain_value(Value, Plain).

term_text(Term, Priority, Text) :-
    format(string(Text), '~W',
           [Term, [quoted(true), spacing(next_argument), priority(Priority), cycles(true), numbervars(true)]]).

report(Error) :-
    worded_error(Error, Worded),
    message_text(Worded, Message),
    reply(error(Message)).

% The query's own module, and the way it was called, mean nothing to its author.
worded_error(error(existence_error(procedure, Qualified), _), error(existence_error(procedure, Indicator), _)) :-
    !,
    strip_module(Qualified, _, Indicator).
worded_error(Error, Error) :-
    ( Error = error(_, _) ; Error = r2_worker(_) ),
    !.
worded_error(Ball, r2_worker(thrown(Ball))).

:- multifile prolog:message//1.

prolog:message(r2_worker(Message)) -->
    worker_message(Message).

worker_message(no_examples) --> [ 'example/3 has no rows, because no table was given.'-[] ].
worker_message(no_goal) --> [ 'The query is empty.'-[] ].
worker_message(second_goal(Rest)) --> [ 'A query is one goal, but this follows its full stop: ~w'-[Rest] ].
worker_message(thrown(Ball)) --> [ 'The query threw ~q.'-[Ball] ].
