"""List prices of hosted models, to choose `api_price_in` and `api_price_out` from. None is ever a default."""

from __future__ import annotations

from typing import NamedTuple

from chinchilla_xl.core.tracing.formula import Constant, Value

API_PRICES_SOURCE = "BerriAI's litellm 1.115.1, on 2 January 2027"
CACHE_DISCOUNT = Constant(0.9, "cache_discount", "What an API takes off the price of cached input: the median of 2,322")


class ApiPrice(NamedTuple):
    """USD for a million tokens."""

    model: str
    host: str
    price_in: float
    price_out: float


def input_price(listed: Value, cached_share: Value) -> Value:
    """What an API charges for input, on average, when this share of it is cached."""
    return listed * (1 - CACHE_DISCOUNT * cached_share)


API_PRICES = (
    ApiPrice("GPT-6.1 Sol", "OpenAI", 2.0, 10.0),
    ApiPrice("GPT-6 Luna", "OpenAI", 0.1, 0.5),
    ApiPrice("GPT-5.4 mini", "OpenAI", 0.75, 4.5),
    ApiPrice("Claude Opus 5.5", "Anthropic", 4.0, 20.0),
    ApiPrice("Claude Sonnet 5.5", "Anthropic", 2.0, 10.0),
    ApiPrice("Claude Haiku 4.5", "Anthropic", 1.0, 5.0),
    ApiPrice("Gemini 3.1 Pro (preview)", "Google", 2.0, 12.0),
    ApiPrice("Gemini 3.5 Flash-Lite", "Google", 0.3, 2.5),
    ApiPrice("DeepSeek V4 Pro", "DeepSeek", 1.32, 3.96),
    # Hosts of one open model differ several times over, so these are their medians.
    ApiPrice("DeepSeek V3.2", "Median of 8", 0.28, 0.41),
    ApiPrice("DeepSeek V3/3.1", "Median of 19", 0.5, 1.143),
    ApiPrice("DeepSeek V4 Flash", "Median of 24", 0.14, 0.28),
    ApiPrice("DeepSeek V4 Pro", "Median of 20", 1.67, 3.48),
    ApiPrice("GLM-5/5.1", "Median of 16", 1.05, 3.36),
    ApiPrice("Gemma 3 12B", "Median of 5", 0.09, 0.15),
    ApiPrice("Gemma 3 27B", "Median of 5", 0.119, 0.3),
    ApiPrice("Gemma 4 26B-A4B", "Median of 11", 0.13, 0.4),
    ApiPrice("Gemma 4 31B", "Median of 15", 0.14, 0.4),
    ApiPrice("Kimi K2.5/2.6", "Median of 22", 0.6, 3.0),
    ApiPrice("Llama 3.1 405B", "Median of 10", 1.1, 1.8),
    ApiPrice("Llama 3.1 8B", "Median of 21", 0.12, 0.18),
    ApiPrice("Llama 3.2 3B", "Median of 13", 0.06, 0.15),
    ApiPrice("Llama 3.3 70B", "Median of 27", 0.65, 0.72),
    ApiPrice("Llama 4 Maverick", "Median of 16", 0.25, 0.96),
    ApiPrice("Llama 4 Scout", "Median of 14", 0.17, 0.595),
    ApiPrice("MiniMax M2.5", "Median of 10", 0.3, 1.2),
    ApiPrice("Qwen3 235B", "Median of 11", 0.22, 0.88),
    ApiPrice("Qwen3 30B-A3B", "Median of 9", 0.1, 0.335),
    ApiPrice("Qwen3 32B", "Median of 11", 0.1, 0.378),
    ApiPrice("Qwen3.5 397B", "Median of 10", 0.6, 3.6),
    ApiPrice("Qwen3.6 35B-A3B", "Median of 12", 0.175, 1.2175),
    ApiPrice("gpt-oss-120b", "Median of 28", 0.15, 0.6),
    ApiPrice("gpt-oss-20b", "Median of 17", 0.07, 0.25),
)
