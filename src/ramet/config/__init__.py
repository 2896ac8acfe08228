"""ramet.toml as validated models."""
