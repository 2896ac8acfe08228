"""`ramet mcp`: the server through which an agent starts, watches, steers and sits in a run."""
