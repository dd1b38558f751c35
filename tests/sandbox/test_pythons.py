"""The runner is sent into whatever Python an image has."""

import sys
from contextlib import closing
from pathlib import Path

import pytest

from rolljudge.settings import Settings
from rolljudge.work.code import CodeTest
from rolljudge_sandbox import open_sandbox
from tests.support.images import build
from tests.support.sandboxes import statuses

VERSIONS = Path.home() / ".pyenv/versions"
PYTHONS = sorted([*VERSIONS.glob("3.9.*/bin/python3"), *VERSIONS.glob("3.1[0-9].*/bin/python3")])


@pytest.mark.parametrize("python", PYTHONS, ids=lambda path: path.parents[1].name)
def test_other_versions_of_python(python, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(python))
    code = "def f(items): items.append(1); return iter(items)\nif __name__ == '__main__': print(input())"
    tests = [
        "a = []; assert list(f(a)) == a == [1]",
        "import pytest\ndef test_it():\n with pytest.raises(AttributeError): f(0)",
        "assert list(f([])) == [2]",
        CodeTest(stdin="1", stdout="1"),
    ]
    with closing(open_sandbox(Settings(sandbox="process", sandbox_concurrency=1))) as sandbox:
        assert python.parents[1].name in sandbox.describe()
        assert statuses(sandbox, code, *tests) == ["passed", "passed", "failed", "passed"]


def test_numpy_values_cross(docker_client):
    recipe = f"FROM {Settings().sandbox_image}\nRUN python3 -m pip install --break-system-packages numpy"
    image = build("rolljudge-test-numpy", "-", input=recipe)
    code = "import numpy as np\ndef f(text): return eval(text)\ndef double(array): array *= 2"
    tests = [
        "assert f('np.int64(3)') == 3 and f('np.True_') and f('np.float64(0.5)') == 0.5",
        "np.testing.assert_array_equal(f('np.eye(3)[::2].T'), np.eye(3)[::2].T)",
        "a = np.arange(3); double(a); assert a.tolist() == [0, 2, 4]",
        "import pytest; assert f('np.ones(2) / 3') == pytest.approx([1 / 3] * 2)",
        "assert f('np.array([None, {1}])').tolist() == [None, {1}] and f('np.str_(\"a\")') == 'a'",
    ]
    with closing(
        open_sandbox(Settings(sandbox="docker", sandbox_image=image, sandbox_concurrency=1))
    ) as sandbox:
        assert statuses(sandbox, code, *tests, entry="f double", setup="import numpy as np") == ["passed"] * 5
