"""What a request is charged for an hour, and what the company pays for one that no contract covers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from chinchilla_xl.core.inputs.tables import gpus_in_force
from chinchilla_xl.core.portfolios.across import for_each, in_all
from chinchilla_xl.core.portfolios.company import Company
from chinchilla_xl.core.portfolios.requests import Requests, dated
from chinchilla_xl.core.tracing.cases import largest, smallest
from chinchilla_xl.core.tracing.formula import choose, otherwise, where
from chinchilla_xl.core.tracing.steps import section, step
from chinchilla_xl.core.tracing.units import Unit


class Source(NamedTuple):
    """Where the hours of building, or those of serving, come from. Each figure has a value for each request."""

    # The number of its chip's pool, or 0.
    pool: Any
    # The price of an hour that is bought on top, and the least and the most that the company pays for any hour.
    on_demand: Any
    least: Any
    most: Any


def _source(work: str, pool: Any, chip: Any, price: Any, company: Company, in_use: Any) -> Source:
    on_demand = for_each(f"{work} on demand", price, Unit.PRICE, in_use)
    prices = [
        where((each.gpu.name == chip) & (terms.gpus > 0), terms.hourly_cost, on_demand)
        for each, terms in zip(company.contracts, company.terms, strict=True)
    ]
    least = step(f"{work}: the cheapest hour", smallest(on_demand, *prices), Unit.PRICE)
    return Source(pool, on_demand, least, step(f"{work}: the dearest hour", largest(on_demand, *prices), Unit.PRICE))


def _mean_cost(company: Company, pool: Any) -> Any:
    """NaN if the pool has no cost, as owned GPUs may not."""
    mean = choose(pool + 1, 0.0, *(each.mean_cost for each in company.pools))
    return step("Mean cost of a committed hour", where(mean > 0, mean, math.nan), Unit.PRICE)


def _sole_cluster(requests: Requests, company: Company) -> Any:
    """A request on its own has the contracts' GPUs, as a plan has. Several cannot each have them all."""
    a, count = requests.a, in_all(for_each("It is a request", 1.0, Unit.FLAG, requests.in_use))
    signed = step("GPUs under contract as it starts", gpus_in_force(company.contracts, a.gpu, a.start_date), Unit.GPUS)
    return step("Cluster size", otherwise(a.typed["gpus"], where((count == 1) & (signed > 0), signed, math.nan)))


def priced(requests: Requests, own: Mapping[str, Any], company: Company) -> tuple[Requests, tuple[Source, Source]]:
    """The requests at the prices that they are charged, and the sources of their building and their serving.

    A request's own price comes first, then the contracts' mean, then the portfolio's and the catalogue's. On top of
    a contract, the company pays the portfolio's price, or else the request's own, or else the catalogue's.
    """
    a, shared, in_use = requests.a, company.a, requests.in_use
    with section("Each request's prices", in_use):
        pool = for_each("Its pool for building", company.pool_of(a.gpu.name), Unit.COUNT, in_use)
        serve_pool = for_each("Its pool for serving", company.pool_of(a.serve_gpu.name), Unit.COUNT, in_use)
        has_price, has_serve_price = shared.is_typed("price"), shared.is_typed("serve_price")
        is_quoted = (pool > 0) & (a.gpu.name == shared.gpu.name) & has_price
        is_serving_quoted = (serve_pool > 0) & (a.serve_gpu.name == shared.serve_gpu.name)
        is_serving_quoted = is_serving_quoted & (has_serve_price | (has_price & (a.serve_gpu.name == shared.gpu.name)))
        bought = otherwise(where(is_quoted, shared.price, a.price), 0.0)
        serve_bought = otherwise(where(is_serving_quoted, shared.serve_price, a.serve_price), 0.0)
        building = _source("Building", pool, a.gpu.name, bought, company, in_use)
        serving = _source("Serving", serve_pool, a.serve_gpu.name, serve_bought, company, in_use)

        price = otherwise(own.get("price", math.nan), otherwise(_mean_cost(company, pool), a.typed["price"]))
        price = step("Price that it is charged, if not the catalogue's", price, Unit.PRICE)
        mean = _mean_cost(company, serve_pool)
        usual = where(np.isfinite(mean), where(serve_pool == pool, price, mean), a.typed["serve_price"])
        serve_price = step("The same for serving", otherwise(own.get("serve_price", math.nan), usual), Unit.PRICE)
        changes = {"price": price, "serve_price": serve_price, "gpus": _sole_cluster(requests, company)}
        charged = dated({**a.typed, **changes})
        # The defaults get their cells here, where they hold for every request.
        charged.by_name()
    return requests._replace(a=charged), (building, serving)
