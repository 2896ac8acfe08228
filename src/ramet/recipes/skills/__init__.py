"""Evolving an Agent Skill: an ordinary project whose evaluator has a competitor solve challenges."""
