import json

import pytest

from helpers import EXAMPLES
from pins import changes, pin_of, result_of


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.swc")), ids=lambda path: path.stem)
def test_the_examples_results_are_as_pinned(example):
    assert changes(json.loads(pin_of(example).read_bytes()), result_of(example)) == {}
