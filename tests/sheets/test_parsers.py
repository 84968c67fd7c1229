import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.parsers import PARSERS

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("name", PARSERS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_parser_takes_any_text_or_refuses_it_in_its_own_way(name, data):
    parser = PARSERS[name]
    text = "".join(data.draw(st.lists(st.sampled_from(parser.pieces), max_size=20)))

    try:
        parser.parse(text)
    except Exception as error:
        assert isinstance(error, parser.refusal), repr(error)


@pytest.mark.timeout(60)
@pytest.mark.parametrize(("name", "piece"), [("number formats", "["), ("answers", "{")])
def test_a_long_run_of_openings_is_no_endless_work(name, piece):
    PARSERS[name].parse(piece * 1_000_000)
