"""Grammars: `.dix` dictionaries, AT&T transducers and form tables, run by one transducer."""
