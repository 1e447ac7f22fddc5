"""A plan's inputs, each defined once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from chinchilla_xl.core.costs.hardware import CATALOGUE_CURRENCY, DEFAULT_CHIP, USUAL_MFU, Chip
from chinchilla_xl.core.costs.serving import FLAT_DECODE, FLAT_PREFILL, WEIGHT_BITS, Service, usual_weight_bits
from chinchilla_xl.core.costs.training import PRECISIONS, SHORT_CONTEXT, usual_mfu
from chinchilla_xl.core.inputs import defaults
from chinchilla_xl.core.inputs.definition import NO, NO_OR_YES, NONE, YES, Input, Record, define, named
from chinchilla_xl.core.inputs.tables import BY_MONTH, MORE_CONTRACTS, ByMonth, Contract
from chinchilla_xl.core.model.laws import DEFAULT_LAW, LAWS, Law
from chinchilla_xl.core.tracing.dates import serial
from chinchilla_xl.core.tracing.display import MONTH_NAMES, percent
from chinchilla_xl.core.tracing.formula import Value
from chinchilla_xl.core.tracing.units import Unit

APPROACHES = ("train", "adapt", "api")
TRAIN, ADAPT, API = 1.0, 2.0, 3.0
MOST_MONEY = 1e13
MOST_TOKENS = 1e22
# Under these, a figure is a slip of units.
FEWEST_PARAMS, FEWEST_TOKENS = 1e5, 1e6
PRICES = (0.001, 1e6)
DATES = (serial(date(2000, 1, 1)), serial(date(2099, 12, 31)))

PARAMS = Input(
    "Parameters",
    Unit.PARAMS,
    "Model size, embeddings included. For a mixture of experts, the active parameters.",
    FEWEST_PARAMS,
    1e22,
    hint="add its scale, as in 70B",
)
TOKENS = Input(
    "Training tokens",
    Unit.TOKENS,
    "Tokens trained on, repeats included.",
    FEWEST_TOKENS,
    1e30,
    hint="add its scale, as in 2T",
)
SERVED = replace(TOKENS, high=MOST_TOKENS, may_be_zero=True)
GPU = Input(
    "Training chip",
    Unit.CHIP,
    "A catalogue name such as H100-SXM, or dense BF16 TFLOP/s as a number (then give a price).",
    1,
    1e5,
)
_SPARSITY = Input("Sparsity", Unit.TIMES, "Total over active parameters, for a mixture of experts.", 1, 64, 1.0)
_TOKEN_PRICE = Input(
    "",
    Unit.TOKEN_PRICE,
    "",
    0.001,
    1e7,
    default_rule=NONE,
    may_be_zero=True,
    varies=True,
    hint="that looks like the price of one token, so multiply it by a million",
)

ESSENTIALS = "The essentials"
DEMAND = "Demand and revenue"
ALTERNATIVES = "An API or an open model"
CONTRACT = "GPUs under contract"
REPORTING = "Reporting"
MODEL = "The model and its training"
SERVING_SETUP = "Serving"
RISK = "What could go wrong"
_MEASURED_SERVING = (0.33, 2.0, "The default holds eight in ten published measurements.")
_like: Callable[..., Any] = replace


def _risk(label: str, low: float, high: float, origin: str = "The default is an assumption.") -> tuple[Any, Any]:
    """How far down and up something can go once the design is frozen."""
    end = partial(Input, unit=Unit.TIMES, help=f"A multiple of the plan. {origin}", group=RISK)
    return end(f"{label}, low end", low=0.01, high=1, default=low), end(
        f"{label}, high end", low=1, high=100, default=high
    )


class Assumptions(Record):
    """NaN stands for an input that is left out and has no default."""

    _input = partial(define, group=ESSENTIALS)
    approach: Value = _input(
        "Approach",
        Unit.CHOICE,
        "train (our own model), adapt (or only host an open one) or api (pay for one).",
        default=TRAIN,
        choices=APPROACHES,
    )
    budget: Value = _input(
        "Budget",
        Unit.MONEY,
        "All the money available.",
        1,
        MOST_MONEY,
        default_rule="needed only to train",
        aliases=("project budget", "compute budget", "funding", "ask", "asked", "request", "requested"),
    )
    budget_end: Value = _input(
        "Budget ends", Unit.DATE, "The last day that the budget covers.", *DATES, default_rule="the plan's whole life"
    )
    currency: Any = _input(
        "Currency",
        Unit.CURRENCY,
        f"Of every amount and price: nothing is converted. Any but {CATALOGUE_CURRENCY} needs a price.",
        default=CATALOGUE_CURRENCY,
        default_rule=f"{CATALOGUE_CURRENCY}, or the sign on the amounts",
        aliases=("ccy", "währung", "devise"),
    )
    contingency: Value = _input(
        "Contingency", Unit.SHARE, "Share of the budget held back.", 0, 0.99, 0.0, aliases=("reserve",)
    )
    fixed_costs: Value = _input(
        "Fixed costs",
        Unit.MONEY,
        "Staff, data and storage until launch.",
        0,
        MOST_MONEY,
        0.0,
        varies=True,
        aliases=("fixed cost", "fixed"),
    )
    experiments: Value = _input(
        "Experiments",
        Unit.TIMES,
        "Other runs, as a multiple of the final run. Published: 0.6 (SmolLM3), 2.2 (BigScience), 4.6 (Olmo 3).",
        0,
        20,
        0.0,
        varies=True,
    )
    start_date: Value = _input(
        "Start date",
        Unit.DATE,
        "When experiments start. The final run follows them.",
        *DATES,
        follows=defaults.first_of_next_month,
        default_rule="the first of next month",
        aliases=("start",),
    )
    deadline: Value = _input(
        "Deadline", Unit.DATE, "When the model must launch. It can limit the size.", *DATES, default_rule=NONE
    )
    gpu: Chip = _like(
        GPU,
        default=DEFAULT_CHIP,
        group=ESSENTIALS,
        aliases=(
            "chip",
            "hardware",
            "accelerator",
            "gpu type",
            "gpu model",
            "chip type",
            "training hardware",
            "training gpu",
            "instance",
            "instance type",
        ),
    )
    price: Value = _input(
        "Price",
        Unit.PRICE,
        "On demand, for one GPU for one hour.",
        *PRICES,
        varies=True,
        follows=defaults.catalogue_price,
        default_rule="the catalogue's",
        aliases=("gpu price", "hourly price", "hourly rate", "gpu rate", "unit price", "preis", "prix"),
    )
    gpus: Value = _input(
        "Cluster size",
        Unit.COUNT,
        "GPUs that train at once.",
        1,
        1e7,
        varies=True,
        follows=defaults.cluster,
        default_rule=f"the contracts', or enough to spend the money by the deadline or in {defaults.USUAL_DAYS:g} days",
        aliases=("gpu count", "number of gpus", "no of gpus", "num gpus", "n gpus", "chips", "hardware quantity"),
    )

    _input = partial(define, group=DEMAND, varies=True)
    input_tokens: Value = _like(
        SERVED,
        label="Input tokens served",
        help="Prompt tokens over the model's life.",
        group=DEMAND,
        varies=True,
        follows=defaults.input_demand,
        default_rule="from the users or the API bill, or 0",
        aliases=("prompt tokens", "tokens in", "input"),
    )
    output_tokens: Value = _like(
        SERVED,
        label="Output tokens served",
        help="Generated tokens over the model's life.",
        group=DEMAND,
        varies=True,
        follows=defaults.output_demand,
        default_rule="from the users or the API bill, or 0",
        aliases=("completion tokens", "generated tokens", "tokens out", "output"),
    )
    users: Value = _input(
        "Users",
        Unit.COUNT,
        "When demand starts. Give these and their requests instead of token totals.",
        1,
        1e10,
        default_rule=NONE,
    )
    daily_requests: Value = _input("Requests a day", Unit.COEFFICIENT, "For each user.", 1e-4, 1e9, default_rule=NONE)
    api_bill: Value = _input(
        "API bill",
        Unit.MONEY,
        "For the first month. With the API's prices, it gives the demand.",
        1,
        MOST_MONEY,
        default_rule=NONE,
        aliases=("monthly api bill",),
    )
    demand_start: Value = _input(
        "Demand starts",
        Unit.DATE,
        "Whatever is built. Demand before launch goes to the API if it has prices, and is otherwise lost.",
        *DATES,
        follows=defaults.demand_start,
        default_rule="at launch, or on the start date if there is an API bill",
    )
    input_length: Value = _input("Prompt length", Unit.LENGTH, "Input tokens in a request.", 1, 1e7, 1000.0)
    output_length: Value = _input(
        "Answer length", Unit.LENGTH, "Output tokens in a request, reasoning included.", 1, 1e6, 250.0
    )
    cached_share: Value = _input(
        "Cached share",
        Unit.SHARE,
        "Of input tokens. Published: 37% to 62% in chat, and 90% to 97% for agents.",
        0,
        1,
        0.0,
        aliases=("cache hit rate",),
    )
    growth: Value = _input(
        "Demand growth", Unit.SHARE, "Each month. With token totals, it moves only their timing.", -0.5, 1, 0.0
    )
    service_months: Value = _input("Months of service", Unit.COUNT, "How long demand lasts.", 1, 240, 24.0)
    service_costs: Value = _input(
        "Service costs", Unit.MONEY, "Staff and support, for each month of service.", 0, MOST_MONEY, 0.0
    )
    list_price_in: Value = _like(
        _TOKEN_PRICE, label="List price, input", help="Revenue for a million input tokens.", group=DEMAND
    )
    list_price_out: Value = _like(
        _TOKEN_PRICE, label="List price, output", help="Revenue for a million output tokens.", group=DEMAND
    )
    user_price: Value = _input(
        "Price for a user",
        Unit.SEAT_PRICE,
        "Revenue for one user for one month, on top of any list prices.",
        0,
        1e9,
        0.0,
    )

    _input = partial(define, group=ALTERNATIVES, varies=True)
    api_price_in: Value = _like(
        _TOKEN_PRICE, label="API price, input", help="To buy a million input tokens.", group=ALTERNATIVES
    )
    api_price_out: Value = _like(
        _TOKEN_PRICE, label="API price, output", help="To buy a million output tokens.", group=ALTERNATIVES
    )
    api_service_costs: Value = _input(
        "API support costs", Unit.MONEY, "Staff and support, for each month on the API.", 0, MOST_MONEY, 0.0
    )
    open_params: Value = _like(
        PARAMS,
        label="Open model's size",
        help="The active parameters of an open model to adapt or host.",
        default_rule=NONE,
        group=ALTERNATIVES,
    )
    open_sparsity: Value = _like(_SPARSITY, label="Open model's sparsity", group=ALTERNATIVES)
    tuning_tokens: Value = _like(
        SERVED,
        label="Tuning tokens",
        help="The tokens to adapt it on. With 0 it is only hosted.",
        default=0.0,
        group=ALTERNATIVES,
    )
    adapt_fixed_costs: Value = _input(
        "Fixed costs of adapting",
        Unit.MONEY,
        "Staff, data and storage until the open model launches.",
        0,
        MOST_MONEY,
        follows=lambda fixed_costs: fixed_costs,
        default_rule="the fixed costs",
    )

    _input = partial(define, group=CONTRACT, varies=True)
    contract_gpus: Value = _input(
        "Contract GPUs", Unit.COUNT, "Paid for whether used or not.", 1, 1e7, default_rule=NONE
    )
    contract_gpu: Chip = _like(
        GPU,
        label="Contract chip",
        help="The training or the serving chip.",
        default_rule="the training chip",
        group=CONTRACT,
    )
    contract_price: Value = _input(
        "Contract price",
        Unit.PRICE,
        "For one GPU for one hour. For a purchase, its running cost.",
        0,
        PRICES[1],
        default_rule=NONE,
    )
    contract_start: Value = _input(
        "Contract starts", Unit.DATE, "The first day paid for.", *DATES, default_rule="the start date", varies=False
    )
    contract_end: Value = _input("Contract ends", Unit.DATE, "The last day paid for.", *DATES, default_rule=NONE)
    contract_upfront: Value = _input(
        "Paid up front", Unit.MONEY, "For all its GPUs. It is expensed evenly over the term.", 0, MOST_MONEY, 0.0
    )
    contract_paid: Value = _input(
        "Up-front payment date", Unit.DATE, "When that is paid.", *DATES, default_rule="its first day", varies=False
    )
    contract_owned: Value = _input(
        "Owned",
        Unit.CHOICE,
        "yes shows the payment as capex, and its expense as depreciation.",
        default=NO,
        choices=NO_OR_YES,
        varies=False,
    )
    idle_reused: Value = _input(
        "Idle hours reused", Unit.SHARE, "The share of idle hours that other teams take, and pay for.", 0, 1, 0.0
    )

    _input = partial(define, group=REPORTING)
    fiscal_year_start: Value = _input(
        "Fiscal year starts", Unit.CHOICE, "A month's name or number.", default=1.0, choices=MONTH_NAMES
    )
    discount_rate: Value = _input("Discount rate", Unit.SHARE, "Each year, for present values.", 0, 1, 0.10)

    _input = partial(define, group=MODEL)
    post_training: Value = _input(
        "Post-training",
        Unit.TIMES,
        "As a multiple of the final run. Reported: 0.002 to 0.14 until 2025, and over 1 twice in 2026.",
        0,
        20,
        0.0,
        varies=True,
    )
    launch_days: Value = _input(
        "Days to launch",
        Unit.DAYS,
        "From the end of training. Seven models took 7 to 211, with a median of 32.",
        0,
        3650,
        0.0,
        varies=True,
    )
    sparsity: Value = _like(_SPARSITY, group=MODEL)
    precision: Value = _input(
        "Training precision",
        Unit.CHOICE,
        "bf16 or fp8. It moves the default efficiency only.",
        default=1.0,
        choices=PRECISIONS,
    )
    context_length: Value = _input(
        "Context length",
        Unit.LENGTH,
        "Tokens in a training sequence.",
        1,
        1e7,
        float(SHORT_CONTEXT),
        varies=True,
        aliases=("sequence length", "seq len"),
    )
    mfu: Value = _input(
        "Training efficiency (MFU)",
        Unit.SHARE,
        "Share of the dense BF16 peak over billed hours, at a short context. Double one taken on the FP8 peak.",
        0.01,
        1,
        varies=True,
        follows=usual_mfu,
        default_rule=f"the chip's usual ({percent(USUAL_MFU)} on H100), more in fp8 and less with sparsity",
        aliases=("training mfu", "train mfu", "model flops utilisation"),
    )
    gpus_per_node: Value = _input("GPUs in a node", Unit.COUNT, "Clusters are rented in whole nodes.", 1, 1024, 8.0)
    law: Law = _input(
        "Scaling law",
        Unit.LAW,
        f"One of {', '.join(LAWS)}, or five numbers: E, A, B, alpha, beta.",
        default=DEFAULT_LAW,
    )
    unique_tokens: Value = _like(
        TOKENS,
        label="Unique tokens",
        help="Training data that exists. Past it, the run repeats.",
        high=MOST_TOKENS,
        default_rule="no limit",
        group=MODEL,
        aliases=("data limit", "available tokens"),
    )
    proposed_params: Value = _like(
        PARAMS,
        label="Proposed size",
        default_rule=NONE,
        group=MODEL,
        help="The size of a design to cost beside the plan's.",
    )
    proposed_tokens: Value = _like(
        TOKENS, label="Proposed tokens", default_rule=NONE, group=MODEL, help="The training tokens of that design."
    )
    approved_params: Value = _like(
        PARAMS,
        label="Approved size",
        default_rule=NONE,
        group=MODEL,
        help="The size, fixed. Nothing is then optimised.",
    )
    approved_tokens: Value = _like(
        TOKENS, label="Approved tokens", default_rule=NONE, group=MODEL, help="The training tokens, fixed."
    )

    _input = partial(define, group=SERVING_SETUP, varies=True)
    serve_gpu: Chip = _like(
        GPU,
        label="Serving chip",
        help="A catalogue name, or the dense TFLOP/s that it serves at.",
        group=SERVING_SETUP,
        follows=lambda gpu: gpu,
        default_rule="the training chip",
        aliases=("serving gpu", "inference gpu", "inference chip"),
    )
    serve_price: Value = _input(
        "Serving price",
        Unit.PRICE,
        "On demand, for one serving GPU for one hour.",
        *PRICES,
        follows=defaults.serving_price,
        default_rule="the price on the same chip, else the catalogue's",
        aliases=("inference price",),
    )
    speed: Value = _input(
        "Serving speed", Unit.SPEED, "Tokens a second that each user sees. 0 is offline work.", 0, 10_000, 30.0
    )
    weight_bits: Value = _input(
        "Bits a weight",
        Unit.COUNT,
        "In serving: 4, 8 or 16.",
        WEIGHT_BITS[0],
        WEIGHT_BITS[-1],
        among=WEIGHT_BITS,
        follows=usual_weight_bits,
        default_rule="8 if the chip has FP8, else 16",
    )
    prefill_mfu: Value = _input(
        "Prompt efficiency",
        Unit.SHARE,
        "Share of peak while reading prompts, if you have measured it.",
        0.01,
        1,
        follows=defaults.flat_efficiency(FLAT_PREFILL),
        default_rule=f"estimated, or {percent(FLAT_PREFILL)} for a chip given as TFLOP/s",
        aliases=("prefill efficiency",),
    )
    decode_mfu: Value = _input(
        "Generating efficiency",
        Unit.SHARE,
        "Share of peak while generating, if you have measured it.",
        0.001,
        1,
        follows=defaults.flat_efficiency(FLAT_DECODE),
        default_rule=f"estimated, or {percent(FLAT_DECODE)} for a chip given as TFLOP/s",
        aliases=("decode efficiency",),
    )
    utilisation: Value = _input(
        "Fleet utilisation",
        Unit.SHARE,
        "How much of the time the serving fleet is busy.",
        0.01,
        1,
        0.60,
        aliases=("serving utilisation",),
    )
    tuned_fleet: Value = _input(
        "Tuned fleet",
        Unit.CHOICE,
        "yes for a large fleet that spreads experts over many GPUs, and reads prompts on separate ones.",
        default=NO,
        choices=NO_OR_YES,
    )

    price_low_factor, price_high_factor = _risk(
        "GPU price",
        0.7,
        1.4,
        "It moves uncontracted hours only. One-year H100 contracts rose 38% from October 2025 to March 2026.",
    )
    mfu_low_factor, mfu_high_factor = _risk(
        "Training efficiency", 0.5, 1.67, "The default holds eight in ten published runs."
    )
    demand_low_factor, demand_high_factor = _risk("Demand", 0.5, 3.0)
    decode_mfu_low_factor, decode_mfu_high_factor = _risk("Serving efficiency (answers)", *_MEASURED_SERVING)
    prefill_mfu_low_factor, prefill_mfu_high_factor = _risk("Serving efficiency (prompts)", *_MEASURED_SERVING)
    utilisation_low_factor, utilisation_high_factor = _risk("Fleet utilisation", 0.5, 1.3)
    experiments_low_factor, experiments_high_factor = _risk("Experiments", 0.5, 2.0)
    fixed_costs_low_factor, fixed_costs_high_factor = _risk("Fixed costs", 0.9, 1.25)
    launch_low_factor, launch_high_factor = _risk("Time to launch", 1.0, 1.25)
    api_price_low_factor, api_price_high_factor = _risk("API price", 0.5, 1.25)

    @property
    def contracts(self) -> tuple[Contract, ...]:
        """Those that are signed, with their defaults. The `contract_*` inputs are the first."""
        first = Contract(*(getattr(self, f"contract_{field}") for field in Contract._fields))
        listed = (first, *self.typed.get(MORE_CONTRACTS, ()))
        return tuple(each.filled_in(self.gpu, self.start_date) for each in listed if each.may_exist)

    @property
    def by_month(self) -> ByMonth | None:
        return self.typed.get(BY_MONTH)

    def varied(self, **changes: Any) -> Assumptions:
        """With these changes, on the same cluster unless that is one of them."""
        return self.replace(**{"gpus": self.gpus, **changes})

    @property
    def served_tokens(self) -> Value:
        return self.input_tokens + self.output_tokens

    @property
    def reserve(self) -> Value:
        return self.budget * self.contingency

    @property
    def cap(self) -> Value:
        """What may be planned away."""
        return defaults.after_contingency(self.budget, self.contingency)

    @property
    def service(self) -> Service:
        request = self.input_length, self.output_length, self.speed, self.cached_share
        return Service(self.serve_gpu, self.sparsity, self.weight_bits, *request, self.tuned_fleet == YES)


PLAN_INPUTS = Assumptions.definitions
CONTRACT_FIELDS = {field: replace(PLAN_INPUTS[f"contract_{field}"], name=field) for field in Contract._fields}
BY_MONTH_COLUMNS = named(
    month=Input("Month", Unit.DATE, "Any day in the month.", *DATES, required=True),
    demand_factor=Input("Demand factor", Unit.TIMES, "Times that month's demand, and so its revenue.", 0, 100, 1.0),
    price_factor=Input("Price factor", Unit.TIMES, "Times that month's on-demand GPU prices.", 0.01, 100, 1.0),
    other_costs=Input("Other costs", Unit.MONEY, "Any cost that has no input of its own.", 0, MOST_MONEY, 0.0),
)
GROUPS = tuple(dict.fromkeys(spec.group for spec in PLAN_INPUTS.values()))


def grouped(*groups: str) -> dict[str, Input]:
    return {name: spec for name, spec in PLAN_INPUTS.items() if spec.group in groups}
