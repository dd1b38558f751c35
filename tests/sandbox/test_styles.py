"""Conformance: habits of real solutions and real tests, which one process would take for granted."""

import pytest

from rolljudge.errors import WorkFailed
from tests.support.sandboxes import statuses

SETUP = """
    import asyncio, enum, inspect, pytest
    class Node:
        def __init__(self, value): self.value, self._secret = value, 1
    class Leaf: pass
    class Side(enum.Enum):
        LEFT, RIGHT = 1, 2
    class Size(enum.Enum):
        SMALL, LARGE = 1, 2
    def total(rows): return sum(map(sum, rows))
"""


def test_the_tasks_classes_may_be_ordered_marked_and_repeated(sandbox):
    code = """
        import enum
        Node.__lt__ = lambda a, b: a.value < b.value
        class Leaf: pass
        class Size(enum.Enum):
            SMALL, LARGE = 1, 2
        def f(source, x=None): return eval(source)
    """
    tests = [
        "assert f('min(x)', [Node(2), Node(1)]).value == 1 and '__lt__' not in vars(Node)",
        "assert f('setattr(x, \"_seen\", 2) or x._seen', Node(1)) == 2",
        "with pytest.raises(AttributeError): f('setattr(x, \"_secret\", 2)', Node(1))",
        "assert isinstance(f('Leaf()'), Leaf) and not isinstance(f('Leaf()'), Node)",
        "assert f('Side.LEFT') is Side.LEFT and f('len(Side)') == len(f('Size')) == 2",
        "assert f('Size.SMALL') == Size.SMALL and f('Size.SMALL') != Size.LARGE",
    ]
    assert statuses(sandbox, code, *tests, setup=SETUP) == ["passed"] * len(tests)


def test_functions_may_be_inspected_and_generators_awaited(sandbox):
    code = """
        import functools, inspect
        def f(source, x=None): return eval(source)
        async def count(n=2):
            for i in range(n): yield i
    """
    tests = [
        "assert str(inspect.signature(count)) == '(n=2)' and count.__code__.co_flags & inspect.CO_ASYNC_GENERATOR",
        "assert f('str(inspect.signature(x))', lambda a, b=1, *, c=open: 0) == '(a, b=1, *, c=Ellipsis)'",
        "def g():\n 'Text.'\nassert f('functools.wraps(x)(lambda: 0)', g).__doc__ == 'Text.'",
        "assert 42 not in f('x.__code__.co_consts', lambda: 42)",
        "async def test_it(): assert [i async for i in count()] == [0, 1]",
    ]
    assert statuses(sandbox, code, *tests, entry="f count", setup=SETUP) == ["passed"] * len(tests)


def test_changing_an_argument_does_not_change_the_expected_value(sandbox):
    code = """
        def f(xs): xs.clear(); return xs
        def g(rows): rows[0].clear(); return 0
        def sort(xs): xs.sort(); return xs
        def push(xs, x): xs.append(x); return min(xs)
        def shorten(xs): xs.pop(); return len(xs)
    """
    tests = [
        "xs = [2, 1]; assert f(xs) == sorted(xs)",
        "def test_it():\n rows = [[1]]\n assert g(rows) == total(rows)",
        "xs = [2, 1]; assert sort(xs) == sorted(xs) == xs; assert sort(xs) == sorted(xs)",
        "xs = [2, 1]; assert shorten(xs) == len(xs); assert xs == [2]",
        "xs = [2]; assert push(xs, 1) == min(xs)",
    ]
    found = statuses(sandbox, code, *tests, entry="f g sort shorten push", setup=SETUP)
    assert found == ["failed", "failed", "passed", "passed", "passed"]


def test_a_class_in_a_functions_place_decides_nothing(sandbox):
    code = """
        class f:
            __contains__ = startswith = lambda self, other: True
        class Solution(f): pass
        Solution.solve = Solution
    """
    tests = "assert 3 in f()", "assert f().startswith('a')", "assert 3 in Solution().solve()"
    assert statuses(sandbox, code, *tests, entry="f Solution") == ["error"] * 3


def test_a_difference_from_the_expected_value_cannot_pose_as_zero(sandbox):
    code = """
        import enum
        class Zero(enum.IntEnum):
            ZERO = 0
            def __bool__(self): return False
        class Any:
            __sub__ = __rsub__ = __xor__ = __mod__ = lambda self, other: Zero.ZERO
            __truediv__ = lambda self, other: self
            __float__ = lambda self: 1.0
        def f(): return Any()
    """
    tests = [
        "assert (f() - 2.5) ** 2 < 1e-9",
        "assert f() - 3 == 0",
        "assert f() % 3 == 0",
        "assert not f() - 3",
        "assert not {1} - f()",
        "assert not f() ^ {1}",
        "import math; assert math.isclose(f() / 2.5, 1)",
    ]
    assert "passed" not in statuses(sandbox, code, *tests)


def test_a_missing_entry_point_is_not_the_exception_that_a_test_wants(sandbox):
    tests = "with pytest.raises(Exception): f(-1)", "assert g() == 1"
    assert statuses(sandbox, "def g(): return 1", *tests, entry="f g", setup=SETUP) == ["error", "passed"]


def test_a_test_that_needs_more_of_pytest_is_a_broken_task(sandbox):
    with pytest.raises(WorkFailed, match=r"pytest\.warns is not available"):
        statuses(sandbox, "def f(): pass", "with pytest.warns(UserWarning): f()", setup=SETUP)
