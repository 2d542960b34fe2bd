:- module(r2_bridge,
          [ step/2,                     % +Command, -Reply
            ask/2,                      % +Question, -Answer
            finish/0
          ]).
:- set_module(base(system)).

/** <module> Prolog's end of the bridge to Python

Python drives each run with step/2. A run is an engine, which yields its
questions and waits for their answers.

The user's program may share this Prolog, and give the module `user` any
predicates, operators, expansions and flags. None of them may reach a run.
*/

% A forked child has no collector thread, and would never collect again.
:- initialization(set_prolog_gc_thread(false)).

:- dynamic
    engine_of/3,                        % Run, Keeper-Module, Engine
    idle/2,                             % Keeper-Module, Engine
    loaded/1.                           % Module

% The modules that we load inherit from `system`, and not from `user`.
:- multifile system:term_expansion/2.

system:term_expansion((:- module(Name, Exports)), [(:- module(Name, Exports)), (:- set_module(base(system)))]) :-
    prolog_load_context(source, File),
    sources(Folder),
    sub_atom(File, 0, _, _, Folder).

%!  sources(-Folder) is det.
%
%   The folder of this package's Prolog, with a final slash.

sources(Folder) :-
    module_property(r2_bridge, file(Here)),
    atom_concat(Folder, 'runtime/r2_bridge.pl', Here).

%!  step(+Command:string, -Reply:string) is det.
%
%   Command is the text of create(Run, Keeper, Module, Goal), start(Run),
%   answer(Run, Answer) or stop(Run). Reply is the canonical text of
%   created(Run), ask(Question), done(Result), stopped or error(Message).
%   Runs with the same Keeper, unless it is `none`, may use the same engine.

step(Command, Reply) :-
    catch(read_and_obey(Command, Event), Error, error_event(Error, Event)),
    format(string(Reply), '~W',
           [Event, [quoted(true), ignore_ops(true), character_escapes(true), module(system)]]).

read_and_obey(Text, Event) :-
    read_term_from_atom(Text, Command, [module(system)]),
    obey(Command, Event).

obey(create(Run, Keeper, Module, Goal), created(Run)) :-
    (   retract(idle(Keeper-Module, Engine))
    ->  true
    ;   usual_flags,
        engine_create(Outcome, outcomes(Module, Outcome), Engine)
    ),
    assertz(engine_of(Run, Keeper-Module, Engine)),
    engine_post(Engine, Goal).
obey(start(Run), Event) :-
    once(engine_of(Run, _, Engine)),
    engine_next(Engine, Event),
    rest_if_done(Event, Run).
obey(answer(Run, Answer), Event) :-
    once(engine_of(Run, _, Engine)),
    engine_post(Engine, Answer, Event),
    rest_if_done(Event, Run).
obey(stop(Run), stopped) :-
    forall(retract(engine_of(Run, _, Engine)), engine_destroy(Engine)).

% A small fit would notice the making of an engine, so a keeper keeps one for each module.
rest_if_done(Event, Run) :-
    (   Event = done(_),
        engine_of(Run, Keeper-Module, Engine),
        Keeper \== none,
        \+ idle(Keeper-Module, _)
    ->  retract(engine_of(Run, _, Engine)),
        assertz(idle(Keeper-Module, Engine))
    ;   true
    ).

load_module(Module) :-
    ( Module == r2_bridge ; loaded(Module) ),
    !.
load_module(Module) :-
    sources(Folder),
    atomic_list_concat([Folder, 'search/', Module, '.pl'], File),
    use_module(File, []),
    assertz(loaded(Module)).

% An outcome for each goal that is posted. Backtracking to the next one forgets the last.
outcomes(Module, Outcome) :-
    usual_flags,
    load_module(Module),                % libraries are shared, so they load under the program's own autoload flag
    ensure_flag(autoload, true),
    repeat,
    engine_fetch(Goal),
    (   call(Module:Goal, Result)
    ->  Outcome = done(Result)
    ;   Outcome = error("The Prolog goal failed.")
    ).

%!  usual_flags is det.
%
%   A new engine copies the flags of Prolog's main thread, where the user's
%   program may have changed them. Setting one changes only this engine.

usual_flags :-
    forall(( usual_flag(Flag, Usual), \+ current_prolog_flag(Flag, Usual) ), ensure_flag(Flag, Usual)).

ensure_flag(Flag, Wanted) :-
    (   current_prolog_flag(Flag, Value),
        Value \== Wanted
    ->  set_prolog_flag(Flag, Wanted)
    ;   true
    ).

usual_flag(iso, false).
usual_flag(prefer_rationals, false).
usual_flag(occurs_check, false).
usual_flag(float_overflow, error).
usual_flag(float_zero_div, error).
usual_flag(float_undefined, error).
usual_flag(float_underflow, ignore).
usual_flag(float_format, '').
usual_flag(char_conversion, false).
usual_flag(debug, false).
usual_flag(gc, true).
usual_flag(stack_limit, 1_073_741_824).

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

%!  finish is det.
%
%   What halt/0 does for the user's program, without stopping Prolog: run the
%   hooks of at_halt/1, and flush every output stream.

finish :-
    ignore('$run_at_halt'),
    forall(stream_property(Stream, output),
           catch(flush_output(Stream), Error, print_message(warning, Error))).
