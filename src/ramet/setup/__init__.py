"""Getting a project started: looking at it, converting other tools' settings, and writing ramet.toml."""
