"""The course data, drawn afresh: the student's own `X` may hold anything by the end."""

from functools import cache

from support.data import make_orders

_orders = cache(make_orders)


def orders(student):
    return _orders(**student.params["data"])
