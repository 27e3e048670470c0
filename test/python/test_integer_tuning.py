"""The tuner chooses how integers are multiplied."""

import ringsmith as rs
from ringsmith._driver.tuning.search import Candidate, Search

OPTIONS = {"operand_bits": 3000, "target": "cpu"}


def test_the_search_tries_each_product_and_then_the_depths_of_a_winning_karatsuba():
    def timed(candidate, us):
        kernel = rs.compile("bigint.multiply", schedule=candidate.schedule, **OPTIONS)
        candidate.description, candidate.us, candidate.outcome = kernel.description, us, "timed"
        return candidate

    search = Search(timed(Candidate({}), 10), [], fixed={})
    opened = {each.schedule.get("product"): each for each in iter(search.propose, None)}
    assert opened.keys() >= {"primes", "goldilocks", "karatsuba"}
    timed(opened["karatsuba"], 5)
    depths = {each.schedule.get("karatsuba_depth") for each in iter(search.propose, None)}
    assert depths >= set(range(9))


def test_a_tuned_product_is_right():
    kernel = rs.tune("bigint.multiply", budget=3, progress=False, **OPTIONS)
    kind, x = rs.Integers(3000), 3**1800
    assert rs.Integers.of_result(kernel).unpack(kernel(kind.pack(x), kind.pack(x))) == x * x
