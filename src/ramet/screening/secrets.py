"""The screen that rejects a change containing a secret, such as a seat's API key."""

from collections.abc import Iterable

from ramet.records.outcome import Rejection
from ramet.records.screen import Change


class SecretScreen:
    """Rejects a change that adds the value of a secret environment variable to a file."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = [secret.encode(errors="replace") for secret in secrets]

    def __call__(self, change: Change) -> Rejection | None:
        for file, (before, after) in zip(change.files, change.contents, strict=True):
            if any(secret in after and secret not in before for secret in self._secrets):
                return Rejection("rejected-scope", "secret", f"{file.path} holds a key from the environment")
        return None
