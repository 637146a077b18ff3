from benchproof.evidence.profiles import growths
from benchproof.model.counts import Cost


def profile(**milliseconds):
    return {f"{name}\t1": Cost(1, total_ns=ms * 1e6) for name, ms in milliseconds.items()}


def test_noise_in_a_large_function_does_not_outweigh_the_growth_of_a_small_one():
    """These times were recorded, and `heavy` did the same work on both sides."""
    found = growths(profile(heavy=10.1, tiny=0), profile(heavy=18.1, tiny=6.9))
    assert list(+found) == ["tiny"]


def test_a_function_that_has_trebled_or_is_new_has_grown():
    assert set(+growths(profile(old=10), profile(old=30, new=1))) == {"old", "new"}
