"""Building the SDK client for a seat's service, with its API key or its cloud's login."""

import os
from collections.abc import Callable
from typing import Any

from ramet.seats.model.settings import ModelSettings

CLOUD_MODULES = {"bedrock": "boto3", "vertex": "google.auth", "azure": "azure.identity"}
"""The library that finds each cloud's login. Ramet's extra of the same name installs it."""
_NO_KEY = "none"
"""A dummy API key. Given none, the SDKs would look for one in the environment and the user's files."""
_ENTRA_SCOPE = "https://ai.azure.com/.default"


def build_client(settings: ModelSettings, key: str | None) -> Any:
    """The client, which neither retries nor follows a redirect: the first would hide a cost, the second leak a key."""
    client = _anthropic(settings, key) if settings.api == "anthropic" else _openai(settings, key)
    # The SDKs fill this from the environment and have no switch to stop it.
    client._custom_headers = {}
    return client


def key_headers(settings: ModelSettings, key: str | None) -> dict[str, Any]:
    """The headers that each request needs beyond those of the client."""
    if not key and not settings.cloud:
        if settings.api == "anthropic":
            from anthropic import omit
        else:
            from openai import omit  # type: ignore[assignment]
        return {"Authorization": omit}
    if key and (settings.cloud == "azure" or settings.query):
        return {"api-key": key}
    return {}


def _openai(settings: ModelSettings, key: str | None) -> Any:
    import openai
    from openai.providers import bedrock, vertex

    service: dict[str, Any]
    if settings.cloud == "bedrock":
        service = {"provider": bedrock(base_url=settings.url, api_key=key or openai.NOT_GIVEN)}
    elif settings.cloud == "vertex":
        service = {"provider": vertex(base_url=settings.url, token_provider=(lambda: key) if key else None)}
    elif settings.cloud == "azure":
        service = {"base_url": settings.url, "api_key": key or _entra_token(), "admin_api_key": ""}
    else:
        service = {"base_url": settings.url, "api_key": key or _NO_KEY, "admin_api_key": ""}
    http_client = openai.DefaultHttpxClient(follow_redirects=False)
    client = openai.OpenAI(**service, max_retries=0, default_query=settings.query, http_client=http_client)
    # These come from the environment too.
    client.organization = client.project = None
    return client


def _anthropic(settings: ModelSettings, key: str | None) -> Any:
    import anthropic

    common: dict[str, Any] = {
        "base_url": settings.url,
        "max_retries": 0,
        "default_query": settings.query,
        "http_client": anthropic.DefaultHttpxClient(follow_redirects=False),
        "open_telemetry": False,
    }
    if settings.cloud == "bedrock":
        return anthropic.AnthropicBedrock(api_key=key, **common)
    if settings.cloud == "vertex":
        project = os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID") or os.environ.get("GOOGLE_CLOUD_PROJECT")
        if not project:
            raise ValueError("GOOGLE_CLOUD_PROJECT is not set.")
        region = os.environ.get("CLOUD_ML_REGION") or os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
        return anthropic.AnthropicVertex(project_id=project, region=region, access_token=key, **common)
    if settings.cloud == "azure":
        token = None if key else _entra_token()
        return anthropic.AnthropicFoundry(api_key=key, azure_ad_token_provider=token, **common)
    return anthropic.Anthropic(api_key=key or _NO_KEY, **common)


def _entra_token() -> Callable[[], str]:
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    return get_bearer_token_provider(DefaultAzureCredential(), _ENTRA_SCOPE)
