from otter.test_files import test_case
from support.encoding import EncodingProbe

from autograder.probes.student import Student

OK_FORMAT = False
name = "q3.encoding"


@test_case(name="shape", points=3, hidden=True)
def shape(env):
    Student.of(env).shared(EncodingProbe).require_shape()


@test_case(name="nnz", points=3, hidden=True)
def nnz(env):
    Student.of(env).shared(EncodingProbe).require_nnz()


@test_case(name="stays_sparse", points=6, hidden=True)
def stays_sparse(env):
    Student.of(env).shared(EncodingProbe).require_sparse()


@test_case(name="memory", points=3, hidden=True)
def memory(env):
    Student.of(env).shared(EncodingProbe).require_bytes()
