"""Ways to use the one engine: evolving in parts, and evolving an Agent Skill."""
