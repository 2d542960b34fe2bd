% The library's modules follow, word for word. A theory's facts are its own, so here they all join the module that
% this file is loaded into. Until it is loaded, Prolog passes over their headers and their imports of each other.

joins_library_modules(module(_, _)).
joins_library_modules(reexport(_)).
joins_library_modules(reexport(_, _)).
joins_library_modules(use_module(File, _)) :-
    File \= library(_).

:- prolog_load_context(source, File),
   prolog_load_context(module, Module),
   asserta(( user:term_expansion((:- Directive), []) :-
                 prolog_load_context(source, File),
                 Module:joins_library_modules(Directive)
           ),
           Clause),
   initialization(erase(Clause)).
