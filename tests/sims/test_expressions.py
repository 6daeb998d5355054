import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from socgym.core.errors import SocgymError
from socgym.sims.declared.expressions import understand
from socgym.sims.declared.functions import FUNCTIONS
from socgym.sims.declared.steps import clear
from socgym.sims.declared.terms import Mistake, Term
from tests.support import metrics_by_run, scenario_file


def value_of(folder, expression):
    role = {"state": {"x": "place", "gap": "x[x > 2]", "word": "'odd' if x % 2 == 1 else 'even'"}}
    metrics = {"m": {"value": expression, "range": [-1e15, 1e15]}}
    file = scenario_file(folder, agents=5, roles={"a": role}, phases=[{"update": {"y": 1}}], metrics=metrics)
    return metrics_by_run(file, 1)[0]["m"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2 * 3 ** 2 - -1", 20),
        ("round(0.5) + round(2.5) + floor(0.3 / 0.1)", 7),
        ("0.1 + 0.2 == 0.3", 1),
        ("1 < 2 <= 2 and not 3 < 2", 1),
        ("1 / 0", None),
        ("default(1 / 0, 7) + known(1 / 0)", 7),
        ("1 if 1 / 0 > 0 else 2", 2),
        ("1 / 0 > 0 or true", 1),
        ("1 / 0 > 0 and true", None),
        ("sum(a.x) + mean(a.x) + median(a.x) + count(a)", 26),
        ("sd(a.x)", math.sqrt(2)),
        ("mean(a.gap)", 4),
        ("sum(a.x * a.gap)", 50),
        ("sum(max(a.x, 3)) + min(a.x) + clip(9, 0, 4)", 23),
        ("mean(a.x[a.word == 'even'])", 3),
        ("mode(a.word) == 'odd'", 1),
        ("mean(a.x[a.x > 9])", None),
        ("sum(a.x[a.x > 9]) + count(a.x > mean(a.x))", 2),
    ],
)
def test_an_expression_has_its_documented_value(tmp_path, expression, expected):
    assert value_of(tmp_path, expression) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("__import__('os')", "unknown function"),
        ("a.x.real", "not part of the expression language"),
        ("a.__class__", "unknown variable"),
        ("[1 for x in a]", "write mean"),
        ("(lambda: 1)()", "not part of"),
        ("f'{1}'", "not part of"),
        ("2 ^ 3", r"a power is \*\*"),
        ("y = 1", "a comparison is =="),
        ("9 ** 9 ** 9 ** 9", "beyond"),
        ("(y + 9) ** 400", "fails in round 1"),
        ("'a' * 1000", "needs a number"),
        ("sqrt(-1)", "undefined"),
        ("(-y) ** 0.5", "not real"),
        ("1e999", "beyond"),
        ("(" * 400 + "1" + ")" * 400, "cannot read"),
        ("-" * 900 + "1", "deeper|cannot read"),
        ("1+" * 600 + "1", "longer than"),
        ("a.x", "must be one value"),
        ("mean(y)", "needs a list"),
        ("mean(a.word == 'Odd')", "never 'Odd'; did you mean 'odd'"),
        ("mean(a.word == 1)", "mixes text"),
        ("sum(a.x + everyone.x)", "do not line up"),
        ("1 if y else 2", "needs true or false"),
        ("x", r"belongs to each a"),
    ],
    ids=lambda given: given[:20],
)
def test_a_bad_expression_is_refused_with_its_line(tmp_path, expression, said):
    with pytest.raises(SocgymError, match=rf"line \d+: .*({said})"):
        value_of(tmp_path, expression)


class NoNames:
    def look_up(self, *_):
        return Term(lambda frame: 2, "number")

    look_into = fault = look_up


SUMS = st.recursive(
    st.integers(-9, 9).map(lambda n: (f"({n})", n)),
    lambda inner: st.tuples(inner, st.sampled_from("+-*"), inner).map(
        lambda p: (
            f"({p[0][0]} {p[1]} {p[2][0]})",
            {"+": p[0][1] + p[2][1], "-": p[0][1] - p[2][1], "*": p[0][1] * p[2][1]}[p[1]],
        )
    ),
    max_leaves=12,
)


@given(SUMS)
def test_arithmetic_is_exact(case):
    assert understand(case[0], NoNames()).run(None) == case[1]


@given(st.lists(st.sampled_from([*FUNCTIONS, *"()[].,+-*/<'x1 ", "==", " if ", " else ", " not ", "\0"]), max_size=12))
def test_any_text_is_understood_or_named_as_a_mistake(parts):
    try:
        assert isinstance(understand("".join(parts), NoNames()), Term)
    except Mistake as mistake:
        assert mistake.kind in ("syntax", "type", "name", "limit")


@given(st.lists(st.integers(0, 20), max_size=8), st.lists(st.integers(0, 20), max_size=8))
def test_at_the_clearing_price_no_trader_loses_and_nobody_left_out_could_gain(bids, asks):
    bids, asks = sorted(bids, reverse=True), sorted(asks)
    trades, price = clear(bids, asks)
    if trades:
        assert max(asks[:trades] + bids[trades:]) <= price <= min(bids[:trades] + asks[trades:])
    else:
        assert price is None
        assert not any(bid >= ask for bid in bids for ask in asks)
