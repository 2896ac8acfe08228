"""What an agent needs in order to reach its model through a cloud provider's own login."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cloud:
    """Where a provider keeps the user's login, which the sandbox hides from every other program."""

    sign_in: str
    folder: str
    """The login's folder, in the home folder."""
    path_variables: Sequence[str]
    """Variables that name other files or folders of the login."""
    choices: Sequence[str]
    """Variables that choose a profile, project or region. They hold no secret."""
    keys: Sequence[str]
    """Variables that take the place of the login."""

    @property
    def variables(self) -> list[str]:
        return [*self.path_variables, *self.choices]

    def login_paths(self, named: Collection[str]) -> list[Path]:
        """The paths that a seat must be able to read, given the variables in its `env`."""
        if any(key in named for key in self.keys):
            return []
        moved = [Path(os.environ[name]).expanduser() for name in self.path_variables if os.environ.get(name)]
        return [Path.home() / self.folder, *(path.absolute() for path in moved)]


AWS = Cloud(
    "Log in to AWS, as with `aws sso login`",
    ".aws",
    path_variables=("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"),
    choices=("AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ROLE_ARN"),
    keys=("AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK"),
)
GOOGLE = Cloud(
    "Run `gcloud auth application-default login`",
    ".config/gcloud",
    path_variables=("GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG"),
    choices=("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID"),
    keys=("GOOGLE_API_KEY",),
)
AZURE = Cloud(
    "Run `az login`, and list ~/.azure in the seat's `writable`",
    ".azure",
    path_variables=("AZURE_CONFIG_DIR",),
    choices=("ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"),
    keys=("ANTHROPIC_FOUNDRY_API_KEY",),
)
