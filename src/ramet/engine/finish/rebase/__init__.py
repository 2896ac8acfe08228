"""Moving a result to another base, or leaving changes out of it, in a new run that makes no search."""
