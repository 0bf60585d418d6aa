"""Prints the list of genai-prices as a table of ours, with its licence."""

import json
import re
import sys
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from importlib.metadata import distribution
from typing import Any

from genai_prices import types
from genai_prices.data import providers

# Makers' models are listed by their bare names. Of two makers that list a name, the first counts.
MAKERS = (
    "anthropic", "openai", "x-ai", "mistral", "deepseek", "cohere", "meta", "moonshotai", "zai",
    "minimax", "perplexity", "voyageai", "google",
)  # fmt: skip

# Hosts' models are listed under the prefixes that clients give them.
HOSTS = {
    "groq": ("groq",),
    "cerebras": ("cerebras",),
    "together": ("together", "together_ai"),
}

# Only Groq gives such names, so they need no prefix.
GROQS_OWN = re.compile(r"-(versatile|instant|specdec|4096|8192|32768)$")

RATES = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cache_read": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
    "cache_write_1h": "cache_write_1h_mtok",
}

# Tokens of sound, pictures and video are not counted apart, so models made for them get no price.
NOT_TEXT = re.compile(r"audio|realtime|tts|transcribe|image|live|voxtral")

# Left out: open models that their maker does not sell, retired names that now mostly name
# deployments, fine-tuned models, and resold ones.
NOT_THE_MAKERS = re.compile(
    r"gpt-oss-[^/]*b$|gemma.*-it$|(ada|babbage|curie|davinci)$|ft:|.*\.ft-|.*/"
)

BEDROCK_REGION = re.compile(r"^(regional|us|us-gov|eu|apac|au|jp|in|ca)\.")

# xAI's tier begins at 200,000 tokens, and the others' one token later.
THRESHOLDS = {199_999: 200_000}

# Some prices vary with the hour. The one at noon holds for most of the day.
NOON = time(12, tzinfo=UTC)

Json = dict[str, Any]


def literals(clause: types.MatchLogic) -> Iterator[str]:
    """Yields the names that a rule spells out. Names that it would merely match are not taken."""
    match clause:
        case types.ClauseOr(or_=clauses) | types.ClauseAnd(and_=clauses):
            for inner in clauses:
                yield from literals(inner)
        case (
            types.ClauseEquals(equals=name)
            | types.ClauseStartsWith(starts_with=name)
            | types.ClauseEndsWith(ends_with=name)
            | types.ClauseContains(contains=name)
        ):
            if name[0].isalnum() and name[-1].isalnum():
                yield name.lower()


def names(provider: types.Provider, model: types.ModelInfo) -> list[str]:
    spelled = [model.id.lower(), *literals(model.match)]
    spelled += [f"{name}-preview" for name in spelled if re.fullmatch(r"gemini-[\d.]+-\w+", name)]
    return [name for name in dict.fromkeys(spelled) if provider.find_model(name) is model]


def listed_as(provider: str, name: str) -> list[str]:
    if provider in MAKERS:
        return [] if NOT_THE_MAKERS.match(name) else [name]
    if provider == "aws":
        return [BEDROCK_REGION.sub("", name)] if re.match(r"[a-z-]+\.[a-z]", name) else []
    if provider == "fireworks":
        return [name] if name.startswith("accounts/") else []
    if name.startswith(provider):
        return []
    bare = [name] if GROQS_OWN.search(name) else []
    return bare + [f"{prefix}/{name}" for prefix in HOSTS[provider]]


def rates(price: types.ModelPrice, above: int) -> Json:
    found: Json = {"output": 0}
    for ours, theirs in RATES.items():
        rate = getattr(price, theirs, None)
        if isinstance(rate, types.TieredPrices):
            rate = [rate.base, *(tier.price for tier in rate.tiers if tier.start <= above)][-1]
        if rate is not None:
            found[ours] = float(rate)
    return found


def convert(price: types.ModelPrice) -> Json | None:
    """Returns None for a price that is not for tokens of text."""
    units = {unit: rate for unit, rate in vars(price).items() if rate is not None}
    if "input_mtok" not in units or any(re.fullmatch(r"output_\w+_mtok", unit) for unit in units):
        return None
    tiered = [rate for rate in units.values() if isinstance(rate, types.TieredPrices)]
    starts = sorted({tier.start for rate in tiered for tier in rate.tiers})
    tiers = [{"above": THRESHOLDS.get(n, n)} | rates(price, n) for n in starts]
    per_call = float(units.get("requests_kcount", 0) / 1000)
    return rates(price, 0) | {"per_call": per_call, "tiers": tiers or None}


def history(model: types.ModelInfo) -> list[Json]:
    conditions = [p.constraint for p in model.prices] if isinstance(model.prices, list) else []
    changes = {c.start_date for c in conditions if isinstance(c, types.StartDateConstraint)}
    prices = []
    for day in [date.min, *sorted(changes)]:
        price = convert(model.get_prices(datetime.combine(day, NOON)))
        if price is None:
            return []
        prices.append(price if day == date.min else {"from": day.isoformat()} | price)
    return prices


def main() -> None:
    spelled = {p.id: {name: m for m in p.models for name in names(p, m)} for p in providers}
    listed: list[Json] = []
    for provider in (*MAKERS, "aws", "fireworks", *HOSTS):
        for name, model in spelled[provider].items():
            prices = history(model)
            if prices and not NOT_TEXT.search(name):
                listed += [{"name": n, "prices": prices} for n in listed_as(provider, name)]
    package = distribution("genai-prices")
    source = f"genai-prices {package.version}, https://github.com/pydantic/genai-prices"
    licence = package.read_text("licenses/LICENSE")
    json.dump({"source": source, "license": licence, "models": listed}, sys.stdout)


if __name__ == "__main__":
    main()
