"""Converting token counts to dollars, with the price list that ships with genai-prices."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from ramet.records.seat import Usage

FREE = Usage(usd=0.0)
_ONLY_HOSTED = re.compile(r"claude|gemini|grok|gpt-\d|\bo\d\b", re.IGNORECASE)
"""Models that nobody can run themselves, so that a local server which offers one is a gateway to its maker."""


def price(model: str, usage: Usage, base_url: str | None = None) -> float | None:
    """
    What one request costs, or None if the model is not listed. Long prompts can cost more per token.

    The prices are those of the provider at `base_url` if it is a known one, and else the model's maker's. An open
    model at a local address has none, since it may run there.
    """
    import genai_prices

    if base_url and _is_local(base_url) and not _ONLY_HOSTED.search(model):
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.input + usage.cache_read + usage.cache_write,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    provider, _, bare = model.partition("/")
    sources: list[tuple[str, dict[str, str]]] = []
    if base_url:
        sources.append((model, {"provider_api_url": base_url}))
    if bare:
        sources.append((bare, {"provider_id": provider}))
    for name, where in [*sources, (model, {})]:
        try:
            found = genai_prices.calc_price(tokens, name, **where)  # type: ignore[call-overload]
        except LookupError:
            continue
        return round(float(found.total_price), 9)
    return None


def _is_local(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".lan"))
