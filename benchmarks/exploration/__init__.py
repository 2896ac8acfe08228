"""How well each search strategy explores, with blind scripted authors. docs/quality.md has the figures."""
