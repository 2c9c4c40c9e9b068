import json

import pytest

from helpers import EXAMPLES
from pins import pin_of, result_of


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.swc")), ids=lambda path: path.stem)
def test_the_examples_results_are_as_pinned(example):
    # The network's last digits depend on the processor.
    pinned = json.loads(pin_of(example).read_bytes())
    assert result_of(example) == pytest.approx(pinned, rel=1e-6, abs=0.005)
