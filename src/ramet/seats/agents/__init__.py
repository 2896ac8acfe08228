"""Seats that drive a coding agent's own command line, one module per agent."""

from ramet.seats.agents.acp import AcpSeat
from ramet.seats.agents.claude import ClaudeSeat
from ramet.seats.agents.codex import CodexSeat
from ramet.seats.agents.cursor import CursorSeat
from ramet.seats.agents.gemini import GeminiSeat
from ramet.seats.agents.opencode import OpenCodeSeat

__all__ = ["AcpSeat", "ClaudeSeat", "CodexSeat", "CursorSeat", "GeminiSeat", "OpenCodeSeat"]
