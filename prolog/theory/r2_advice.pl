:- module(r2_advice,
          [ must_be_spelt_out/1,        % @Term
            must_be_open/2,             % @Arguments, +Advice
            note_variable_names/1       % +Bindings
          ]).
:- use_module(library(lists), [member/2]).
:- use_module(r2_facts, [attribute_domain/3]).

/** <module> Errors that say what to type

People type a column or a level as their table spells it, and Prolog reads
something else: `Lot_Area` is a variable, `table` is an operator, and in
`lat=-23.1` the two signs make one symbol.
*/

:- multifile user:expand_query/4, prolog:message//1.
:- dynamic user:expand_query/4.

%!  must_be_open(@Arguments:list, +Advice) is det.
%
%   A search gives one answer of many, so to compare that with a given term
%   would fail where an answer exists.
%
%   @error uninstantiation_error(Argument)

must_be_open(Arguments, Advice) :-
    (   member(Argument, Arguments),
        nonvar(Argument)
    ->  throw(error(uninstantiation_error(Argument), context(_, Advice)))
    ;   true
    ).

%!  note_variable_names(+Bindings) is det.
%
%   Remember the Name=Variable pairs of the query, for must_be_spelt_out/1.

note_variable_names(Bindings) :-
    findall(Name, member(Name=_, Bindings), Names),
    nb_setval(r2_variable_names, Names).

% This only listens to the toplevel, and leaves the query as it is.
user:expand_query(_, _, Bindings, _) :-
    note_variable_names(Bindings),
    fail.

%!  must_be_spelt_out(@Term) is det.
%
%   @error instantiation_error, which tells how to write a name with a capital.

must_be_spelt_out(Term) :-
    (   ground(Term)
    ->  true
    ;   variable_advice(Advice),
        throw(error(instantiation_error, context(_, Advice)))
    ).

variable_advice(Advice) :-
    nb_current(r2_variable_names, Typed),
    findall(Text,
            ( member(Variable, Typed),
              once(( known_word(Word), Word == Variable ; known_word(Word), downcase_atom(Variable, Word) )),
              format(atom(Text), '~w is a variable, so write ~q', [Variable, Word])
            ),
            Texts),
    Texts \== [],
    !,
    atomic_list_concat(Texts, '; ', Advice).
variable_advice(Advice) :-
    (   known_word(Word),
        sub_atom(Word, 0, 1, _, First),
        char_type(First, prolog_var_start)
    ->  true
    ;   Word = 'Lot_Area'
    ),
    format(atom(Advice), 'give each name and value; a word with a capital is a variable, unless quoted as in ~q',
           [Word]).

% A column, a feature or a level.
known_word(Word) :-
    attribute_domain(Name, Domain, _),
    (   Word = Name
    ;   Domain = nominal(Levels),
        member(Word, Levels),
        atom(Word)
    ).

prolog:message(error(syntax_error(Fault), string(Text, Position))) -->
    { nonvar(Text),
      setof(Advice, syntax_advice(Text, Advice), Advices)
    },
    prolog:translate_message(error(syntax_error(Fault), _)),
    { sub_string(Text, 0, Position, _, Before),
      sub_string(Text, Position, _, 0, After),
      split_string(After, "", " \n", [Rest]),
      atomic_list_concat(Advices, ' ', Sentences)
    },
    [ nl, '~w ** here ** ~w'-[Before, Rest], nl, '~w'-[Sentences] ].

syntax_advice(Text, Advice) :-
    member(Operator, [=, <, >]),
    atom_concat(Operator, -, Joined),
    once(sub_string(Text, _, _, _, Joined)),
    format(atom(Advice), 'Put a space before a minus sign: write "~w -", not "~w".', [Operator, Joined]).
syntax_advice(Text, 'Write "=<" for "at most", not "<=".') :-
    once(sub_string(Text, _, _, _, "<=")).
syntax_advice(Text, 'Write not(Name = Value) for "differs from", not "!=".') :-
    once(sub_string(Text, _, _, _, "!=")).
syntax_advice(Text, Advice) :-
    known_word(Word),
    once(is_unquoted_in(Text, Word)),
    quoted_spelling(Word, Quoted),
    format(atom(Advice), 'Put ~w in quotes: ~w.', [Word, Quoted]).

% Word stands where a name or a value does, between punctuation.
is_unquoted_in(Text, Word) :-
    Word \== '',
    sub_atom(Text, Start, _, Left, Word),
    sub_string(Text, 0, Start, _, Before),
    sub_string(Text, _, Left, 0, After),
    split_string(Before, "", " \t\n", [Lead]),
    split_string(After, "", " \t\n", [Rest]),
    sub_atom(Lead, _, 1, 0, Opener),
    memberchk(Opener, ['[', '(', ',', =, <, >]),
    member(Closer, [']', ')', ',', =, <, >, 'in ', 'in[']),
    sub_atom(Rest, 0, _, _, Closer).

% Fails for a word that needs no quotes.
quoted_spelling(Word, Quoted) :-
    \+ atom_number(Word, _),
    format(atom(Written), '~q', [Word]),
    (   Written \== Word
    ->  Quoted = Written
    ;   once(current_op(_, _, Word)),
        format(atom(Quoted), '\'~w\'', [Word])
    ).
