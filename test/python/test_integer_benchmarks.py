"""The benchmark of integers, on its smallest cases."""

import json

import integer_oracle
from bench import words


def test_integers_are_timed_beside_gmp_and_flint(capsys):
    names = ["bigint-196608", "fv-encrypt-125x1", "degree-20-*"]
    assert words.main([*names, "--target=cpu", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["peer"] for row in rows if row["speedup"] > 0] == ["GMP"] + ["FLINT"] * 3


def test_a_wrong_output_gets_no_time(capsys, monkeypatch):
    right = integer_oracle.cyclotomic_product
    monkeypatch.setattr(integer_oracle, "cyclotomic_product", lambda *given: right(*given) + 1)
    assert words.main(["degree-20-primes", "--target=cpu", "--json"]) == 1
    assert json.loads(capsys.readouterr().out)[0]["median_us"] is None
