"""The `model` seat: a model behind an OpenAI-compatible API or Anthropic's."""

from ramet.seats.model.seat import ModelSeat

__all__ = ["ModelSeat"]
