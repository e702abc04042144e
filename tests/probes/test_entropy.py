import numpy as np

from autograder.probes.inspector import pinned_entropy


def test_an_unseeded_generator_repeats():
    """It fails if NumPy stops drawing seeds from `bit_generator.randbits`, which is private."""

    def drawn(entropy):
        with pinned_entropy(entropy):
            return np.random.default_rng().random()

    assert drawn(1) == drawn(1) != drawn(2)
