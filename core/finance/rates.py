"""What turns any design into GPU-hours and money. The optimiser and the monthly model both use it."""

from __future__ import annotations

from typing import NamedTuple

from chinchilla_xl.core.costs.serving import token_seconds
from chinchilla_xl.core.costs.training import hours_a_token
from chinchilla_xl.core.inputs.assumptions import Assumptions
from chinchilla_xl.core.model.curves import Curve
from chinchilla_xl.core.model.efficient import Bill
from chinchilla_xl.core.model.laws import Law
from chinchilla_xl.core.model.repeats import NO_LIMIT
from chinchilla_xl.core.model.scaling import Data, Design, data_limit, for_sparsity, loss
from chinchilla_xl.core.tracing.dates import SECONDS_AN_HOUR
from chinchilla_xl.core.tracing.formula import Value, otherwise
from chinchilla_xl.core.tracing.steps import step
from chinchilla_xl.core.tracing.units import Unit


class Rates(NamedTuple):
    # GPU-hours for each token of the final run.
    run: Curve
    # GPU-seconds for a served token.
    reading: Curve
    writing: Curve
    # Billed GPU-hours over the model's life.
    serving: Curve
    # For an hour on demand.
    price: Value
    serve_price: Value
    # All the building, as a multiple of the final run.
    runs: Value

    def bill(self) -> Bill:
        """With every hour bought on demand."""
        return Bill(
            self.run.times(self.price * self.runs).labelled("Cost of a token, with all the building"),
            self.serving.times(self.serve_price).labelled("Cost of serving"),
        )


def rates(a: Assumptions) -> Rates:
    """Billed serving hours = (input_tokens × reading + output_tokens × writing) / (3600 utilisation)."""
    run = hours_a_token(a.gpu, a.mfu, a.context_length)
    reading, writing = token_seconds(a.service, a.prefill_mfu, a.decode_mfu)
    seconds = reading.times(a.input_tokens).plus(writing.times(a.output_tokens))
    return Rates(
        run.labelled("GPU-hours a training token"),
        reading,
        writing,
        seconds.times(1 / (SECONDS_AN_HOUR * a.utilisation)).labelled("GPU-hours of serving"),
        # A price may be missing where nothing is built or served.
        step("Training price, or nothing", otherwise(a.price, 0.0), Unit.PRICE),
        step("Serving price, or nothing", otherwise(a.serve_price, 0.0), Unit.PRICE),
        1 + a.experiments + a.post_training,
    )


class Quality(NamedTuple):
    """What sets a design's loss: the law, in active parameters, and the data that exists."""

    law: Law
    data: Data

    def loss(self, design: Design) -> Value:
        return loss(*design, *self)


def quality(law: Law, unique_tokens: Value, sparsity: Value = 1.0) -> Quality:
    law = for_sparsity(law, sparsity)
    unique = step("Unique tokens, or no limit", otherwise(unique_tokens, NO_LIMIT), Unit.SCIENTIFIC)
    return Quality(law, data_limit(unique, law))
