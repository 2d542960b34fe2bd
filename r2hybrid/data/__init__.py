"""Tables: their schema, their encoding as numbers, the files they come in, and generated ones."""
