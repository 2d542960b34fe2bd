:- module(r2_worker,
          [ serve/0
          ]).
:- use_module(library(apply), [exclude/3, maplist/3, maplist/4]).
:- use_module(library(lists), [same_length/2]).
:- use_module(library(modules), [in_temporary_module/3]).
:- use_module(library(solution_sequences), [limit/2]).

/** <module> A process that answers Python's queries on one theory

The theory is in the module `user`. Standard input brings the term
marker(Marker), and then for each query its example/3 facts and
query(Text, Limit). Standard output has what the queries print, and replies:
Marker, then solution(Text, Bindings), error(Message) or `done`, then a line
end. Every query ends with `done`.

Each query has a thread and a module of its own, so that the clauses, flags
and global variables that it makes are gone afterwards. The main thread only
reads. So the process ends when Python does, even in an endless query.
*/

:- dynamic given_example/3.

%!  serve is det.

serve :-
    stream_property(Requests, alias(user_input)),
    stream_property(Replies, alias(user_output)),
    set_stream(Requests, encoding(utf8)),
    set_stream(Replies, encoding(utf8)),
    set_stream(Replies, newline(posix)),
    prompt(_, ''),
    read_term(Requests, marker(Marker), []),
    reply(Marker-Replies, done),
    repeat,
    read_term(Requests, Request, []),
    (   Request == end_of_file
    ->  !
    ;   obey(Request, Marker-Replies),
        fail
    ).

obey(example(Row, Case, Actual), _) :-
    assertz(given_example(Row, Case, Actual)).
obey(query(Text, Limit), Channel) :-
    thread_create(answer(Channel, Text, Limit), _, [detached(true), at_exit(finish(Channel))]).

answer(Channel, Text, Limit) :-
    open_string("", Nothing),
    set_stream(Nothing, alias(user_input)),
    set_input(Nothing),
    catch(in_temporary_module(Module, add_examples(Module), solve(Channel, Module, Text, Limit)),
          Error,
          report(Channel, Error)),
    close(Nothing, [force(true)]).

finish(Channel) :-
    retractall(given_example(_, _, _)),
    reply(Channel, done).

add_examples(Module) :-
    (   given_example(_, _, _)
    ->  Body = r2_worker:given_example(Row, Case, Actual)
    ;   Body = ( print_message(warning, r2_worker(no_examples)), fail )
    ),
    assertz(Module:(example(Row, Case, Actual) :- Body)).

solve(Channel, Module, Text, Limit) :-
    one_goal(Text, Module, Goal, Named),
    exclude(is_hidden, Named, Shown),
    forall(limit(Limit, Module:Goal), reply_solution(Channel, Shown)).

% The full stop is optional.
one_goal(Text, Module, Goal, Named) :-
    term_string(Read, Text, [variable_names(Named), module(Module), subterm_positions(Position)]),
    (   Read == end_of_file
    ->  throw(r2_worker(no_goal))
    ;   arg(2, Position, End),
        sub_string(Text, End, _, 0, After),
        split_string(After, "", " \t\r\n.", [Rest]),
        \+ catch(term_string(end_of_file, Rest), error(_, _), fail)
    ->  throw(r2_worker(second_goal(Rest)))
    ;   nonvar(Read), Read = (?- Asked)
    ->  Goal = Asked
    ;   Goal = Read
    ).

is_hidden(Name=_) :-
    sub_atom(Name, 0, _, _, '_').

reply_solution(Channel, Bindings) :-
    maplist(binding_reply, Bindings, Texts, Pairs),
    (   Texts == []
    ->  Text = true
    ;   atomic_list_concat(Texts, ', ', Text)
    ),
    reply(Channel, solution(Text, Pairs)).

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

report(Channel, Error) :-
    worded_error(Error, Worded),
    phrase(prolog:translate_message(Worded), Lines),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)),
    split_string(Text, "", "\n", [Message]),
    reply(Channel, error(Message)).

% The query's own module, and the way it was called, mean nothing to its author.
worded_error(error(existence_error(procedure, Qualified), _), error(existence_error(procedure, Indicator), _)) :-
    !,
    strip_module(Qualified, _, Indicator).
worded_error(Error, Error) :-
    ( Error = error(_, _) ; Error = r2_worker(_) ),
    !.
worded_error(Ball, r2_worker(thrown(Ball))).

% If Python has gone, the main thread is about to halt.
reply(Marker-Replies, Reply) :-
    Options = [quoted(true), ignore_ops(true), character_escapes(true), module(system)],
    catch(( format(Replies, '~w~W~n', [Marker, Reply, Options]), flush_output(Replies) ),
          error(io_error(_, _), _),
          true).

:- multifile prolog:message//1.

prolog:message(r2_worker(Message)) -->
    worker_message(Message).

worker_message(no_examples) --> [ 'example/3 has no rows, because no table was given.'-[] ].
worker_message(no_goal) --> [ 'The query is empty.'-[] ].
worker_message(second_goal(Rest)) --> [ 'A query is one goal, but this follows its full stop: ~w'-[Rest] ].
worker_message(thrown(Ball)) --> [ 'The query threw ~q.'-[Ball] ].
