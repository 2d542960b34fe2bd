:- module(r2_sidecar,
          [ serve/1,                    % :Obey
            reply/1,                    % +Reply
            message_text/2              % +Message, -Text
          ]).

/** <module> A second Prolog process, which runs users' programs for Python

This is the other end of r2hybrid/bridge/sidecar.py. Standard input brings
marker(Marker), and then requests. A request is some terms, and then `over`.
Standard output has what the user's program prints, and replies: Marker, a
term and a line end. The last reply to each request is `done`.

The main thread only reads. So the process ends when Python does, even in an
endless program.
*/

:- meta_predicate serve(1).

:- dynamic reply_channel/2.             % Marker, Stream

%!  serve(:Obey) is det.
%
%   Call Obey on each term of each request, in order and in one thread.

serve(Obey) :-
    stream_property(Requests, alias(user_input)),
    stream_property(Replies, alias(user_output)),
    set_stream(Requests, encoding(utf8)),
    set_stream(Replies, encoding(utf8)),
    set_stream(Replies, newline(posix)),
    prompt(_, ''),
    read_term(Requests, marker(Marker), []),
    assertz(reply_channel(Marker, Replies)),
    message_queue_create(Queue),
    thread_create(obey_all(Queue, Obey), _, [detached(true), at_exit(thread_signal(main, halt(1)))]),
    repeat,
    read_term(Requests, Term, []),
    (   Term == end_of_file
    ->  !
    ;   thread_send_message(Queue, Term),
        fail
    ).

% The user's program has an empty input, so that it cannot read the requests.
obey_all(Queue, Obey) :-
    open_string("", Nothing),
    set_stream(Nothing, alias(user_input)),
    set_input(Nothing),
    repeat,
    thread_get_message(Queue, Term),
    (   Term == over
    ->  reply(done)
    ;   once(call(Obey, Term))
    ),
    fail.

%!  reply(+Reply) is det.
%
%   Send a ground term to Python. If Python has gone, the main thread is about to halt.

reply(Reply) :-
    reply_channel(Marker, Replies),
    Options = [quoted(true), ignore_ops(true), character_escapes(true), module(system)],
    catch(( format(Replies, '~w~W~n', [Marker, Reply, Options]), flush_output(Replies) ),
          error(io_error(_, _), _),
          true).

%!  message_text(+Message, -Text:string) is det.
%
%   The words that print_message/2 has for Message.

message_text(Message, Text) :-
    phrase(prolog:translate_message(Message), Lines),
    with_output_to(string(Printed), print_message_lines(current_output, '', Lines)),
    split_string(Printed, "", "\n", [Text]).
