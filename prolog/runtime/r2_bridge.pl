:- module(r2_bridge,
          [ step/2,                     % +Command, -Reply
            ask/2                       % +Question, -Answer
          ]).

/** <module> Prolog's end of the bridge to Python

Python drives each run with step/2. A run is an engine, which yields its
questions and waits for their answers.
*/

% A forked child has no collector thread, and would never collect again.
:- initialization(set_prolog_gc_thread(false)).

:- dynamic
    engine_of/2,                        % Run, Engine
    loaded/1.                           % Module

%!  step(+Command, -Reply:string) is det.
%
%   Command is start(Run, Module, Goal), answer(Run, Answer) or stop(Run).
%   Reply is the canonical text of ask(Question), done(Result) or
%   error(Message).

step(Command, Reply) :-
    catch(obey(Command, Event), Error, error_event(Error, Event)),
    format(string(Reply), '~W',
           [Event, [quoted(true), ignore_ops(true), character_escapes(true), module(system)]]).

obey(start(Run, Module, Goal), Event) :-
    load_module(Module),
    engine_create(Outcome, outcome(Module:Goal, Outcome), Engine),
    assertz(engine_of(Run, Engine)),
    engine_next(Engine, Event).
obey(answer(Run, Answer), Event) :-
    once(engine_of(Run, Engine)),
    engine_post(Engine, Answer, Event).
obey(stop(Run), stopped) :-
    forall(retract(engine_of(Run, Engine)), engine_destroy(Engine)).

load_module(Module) :-
    ( Module == r2_bridge ; loaded(Module) ),
    !.
load_module(Module) :-
    module_property(r2_bridge, file(Here)),
    file_directory_name(Here, Folder),
    atomic_list_concat([Folder, '/../search/', Module, '.pl'], File),
    use_module(File, []),
    assertz(loaded(Module)).

outcome(Goal, Outcome) :-
    (   call(Goal, Result)
    ->  Outcome = done(Result)
    ;   Outcome = error("The Prolog goal failed.")
    ).

error_event(Error, error(Message)) :-
    phrase(prolog:translate_message(Error), Lines),
    with_output_to(string(Text), print_message_lines(current_output, '', Lines)),
    split_string(Text, "", "\n", [Message]).

%!  ask(+Question, -Answer) is det.
%
%   Python's answer to a ground Question. This works inside findall/3,
%   but not inside with_output_to/2 or with_mutex/2.

ask(Question, Answer) :-
    engine_yield(ask(Question)),
    engine_fetch(Answer).
