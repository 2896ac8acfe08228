"""The `tune` seat: Optuna over numeric constants."""

from ramet.seats.tune.seat import TuneSeat

__all__ = ["TuneSeat"]
