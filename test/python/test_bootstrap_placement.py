"""Where the compiler puts bootstraps, and what `simulate` says of them. Nothing is compiled."""

import numpy as np
import pytest

import ringsmith as rs
from ringsmith._api import tracing
from ringsmith._he.passes import pipeline

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

LEVELS = 3
CKKS = rs.CKKS.bootstrappable(n=1024, levels=LEVELS, slots=8)
UNIT = CKKS.ciphertext(interval=(-1, 1))
VALUES = np.linspace(-1, 1, CKKS.slots)


def bootstraps(function, *types):
    nodes = pipeline.planned(tracing.record(function, "f", types)).circuit.nodes
    return [node.detail for node in nodes if node.operation == "bootstrap"]


def squares(x, count):
    for _ in range(count):
        x = 1 - x * x
    return x


@pytest.mark.parametrize("levels", [0, 2, 3])
@pytest.mark.parametrize("depth", [1, 3, 4, 10])
def test_a_run_of_products_gets_the_fewest_bootstraps(levels, depth):
    kind = CKKS.ciphertext(levels=levels, interval=(-1, 1))
    assert len(bootstraps(lambda x: squares(x, depth), kind)) == -(-(depth - levels) // LEVELS)


def test_a_bootstrap_goes_where_the_program_is_narrow():
    """Waiting until the levels run out would take one for each branch."""

    def function(x):
        y = squares(x, 2)
        return [squares(y.rotate(steps), 2) for steps in range(4)]

    assert len(bootstraps(function, UNIT)) == 1


def test_branches_are_joined_before_a_bootstrap():
    def function(x):
        total = sum(squares(x.rotate(steps), 3) for steps in range(4))
        return total * total * total

    assert len(bootstraps(function, UNIT)) == 1


def test_a_stated_bootstrap_is_kept_and_counted_on():
    assert len(bootstraps(lambda x: x.bootstrap(), UNIT)) == 1
    assert len(bootstraps(lambda x: squares(squares(x, 1).bootstrap(), 3), UNIT)) == 1
    assert len(bootstraps(lambda x: squares(squares(x, 1).bootstrap(), 4), UNIT)) == 2


@pytest.mark.parametrize("levels", range(LEVELS + 1))
@pytest.mark.parametrize(("factor", "scale"), [(1j, None), (1, 1.3 * 2**40)])
def test_a_sum_that_gives_up_a_level_to_match_scales_is_allowed_for(levels, factor, scale):
    def function(x, y):
        z = (x * factor * y + y * y) / 2
        return squares((z * z + y * factor).rotate(1) * x / 2, 3)

    types = [CKKS.ciphertext(levels=levels, interval=(-1, 1), scale=scale), UNIT]
    assert rs.simulate(function, types, VALUES, VALUES[::-1] / 2).errors[0] < 1e-4


def test_a_plaintext_with_no_level_is_refused():
    with pytest.raises(rs.CompileError, match=r"no bootstrap gives them back.*plaintext\(\)"):
        bootstraps(lambda x, weights: x * weights, UNIT, CKKS.plaintext(levels=0))


def test_only_values_that_are_known_to_be_real_get_the_cheaper_form():
    def forms(function, kind):
        return [call.is_real for call in bootstraps(function, kind)]

    assert forms(lambda x: x.bootstrap(), UNIT) == [True]
    assert forms(lambda x: x.bootstrap(), CKKS.ciphertext()) == [False]
    assert forms(lambda x: (x * (0.6 + 0.8j)).bootstrap(), UNIT) == [False]


def test_bootstraps_of_different_intervals_share_a_circuit():
    first, second = bootstraps(lambda x: [x.bootstrap(), (100 * x).bootstrap()], UNIT)
    assert first.circuit is second.circuit


@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0, 200), (1000, 1002)])
def test_the_error_is_in_proportion_to_the_intervals_width(low, high):
    kind, values = CKKS.ciphertext(levels=0, interval=(low, high)), np.linspace(low, high, 8)
    (error,) = rs.simulate(lambda x: x.bootstrap(), [kind], values).errors
    assert 1e-8 < error / (high - low) < 1e-6


def test_simulate_shows_each_lines_bootstraps():
    def function(x):
        y = x * x
        return squares(y, 8)

    report = rs.simulate(function, [UNIT], VALUES)
    assert report.results[0] == pytest.approx(function(VALUES))
    header, first, second, _ = str(report).splitlines()
    column = header.index("bootstraps")
    assert (first[column], second[column]) == ("-", "2")


def test_simulate_warns_of_a_value_outside_its_interval():
    with pytest.warns(
        UserWarning, match=r"3 times too large for its interval.*\.within\(low, high"
    ):
        rs.simulate(lambda x: x.bootstrap(), [CKKS.ciphertext()], 3j)
    with pytest.warns(UserWarning, match="interval|drown") as caught:
        report = rs.simulate(lambda x: (50 * x).within(-1, 1).bootstrap(), [UNIT], VALUES)
    assert "not within the interval [-1, 1]; widen it" in str(caught[0].message)
    assert report.errors[0] > 0.01


def test_a_value_whose_interval_runs_away_is_refused():
    def function(x):
        for _ in range(12):
            x = x * x + x
        return x

    with pytest.raises(rs.CompileError, match=r"would lose all its digits; say \.within"):
        bootstraps(function, UNIT)
