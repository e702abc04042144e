"""What the probes share in calling a student's function."""

from dataclasses import replace

import numpy as np

from autograder.probes.trace import Tracer


def generator(student, purpose):
    return np.random.default_rng([student.setup.probe_seed, purpose])


class _Bound:
    """A function with some keyword arguments filled in."""

    def __init__(self, function, arguments):
        self.name, self._function, self._arguments = function.name, function, arguments

    def send(self, call):
        return self._function.send(replace(call, kwargs=self._arguments | call.kwargs))


def tracer(function, **layout):
    """Watched calls that all assign the rows alike, by arrays such as `split` or `fold`."""
    return Tracer(_Bound(function, layout))
