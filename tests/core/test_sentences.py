"""A table's sentences are worded in bulk, and must be those that each row would have alone."""

import numpy as np
import pytest

from chinchilla_xl.core.tracing.display import currency_sign
from chinchilla_xl.core.tracing.sentences import Figure, paragraphs, worded
from chinchilla_xl.core.tracing.units import Unit


@pytest.mark.parametrize("count", [1, 7, 5000])
@pytest.mark.parametrize("highest", [1, 13, 19])
def test_each_row_has_its_own_sentences(count, highest):
    random = np.random.default_rng(count)
    sizes = 10 ** random.uniform(-3, highest, count) * random.choice([1, -1], count)
    amounts = random.choice([0, 0.004, 9.996, 999.4, 999.6, 1000, 1004, 2.5e6, 999.6e9, 10.0**highest], count)
    currencies = random.choice(np.array(["USD", "EUR", "CHF"], object), count)
    sentences = [
        ("{} cost {}.", [Figure(sizes, Unit.PARAMS), Figure(amounts, Unit.MONEY)]),
        ("No figures.", []),
        ("{} of {}", [Figure(random.random(count), Unit.SHARE), Figure(random.uniform(0, 40, count), Unit.GPUS)]),
        ("on {}, at {}", [Figure(46400 + random.integers(900, size=count) / 1, Unit.DATE), Figure(2.5, Unit.PRICE)]),
        ("is {} {}.", [Figure(random.choice(["a", "b"], count), Unit.TEXT), Figure(random.random(count), Unit.LOSS)]),
    ]
    has = random.random((len(sentences), count)) < 0.6

    def alone(row):
        for (template, figures), picked in zip(sentences, has, strict=True):
            own = [Figure(np.broadcast_to(value, count)[row].item(), unit) for value, unit in figures]
            if picked[row]:
                yield worded(template, own, currency_sign(currencies[row]))

    found = paragraphs([(*each, picked) for each, picked in zip(sentences, has, strict=True)], currencies, count)
    assert found.tolist() == [" ".join(alone(row)) for row in range(count)]
