"""The only code that touches SWI-Prolog: boot, term codec and engines."""
