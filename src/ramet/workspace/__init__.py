"""Git, working folders, the sandbox and child processes."""
