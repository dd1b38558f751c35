import pytest

from rolljudge_sandbox.outputs import compare_output


@pytest.mark.parametrize(
    ("actual", "expected", "tolerance", "status"),
    [
        ("a \t\nb\n\n\n", "a\r\nb", None, "passed"),
        ("\n", "", None, "passed"),
        (" a", "a", None, "failed"),
        ("a\n\nb", "a\nb", None, "failed"),
        ("a", "a\nb", None, "failed"),
        ("0.50", "0.5", None, "failed"),
        ("x 0.5000001", "x 0.5", 1e-6, "passed"),
        ("2.0000001", "2", 1e-6, "passed"),
        ("2", "2.000000", 1e-6, "passed"),
        ("0.51", "0.5", 1e-6, "failed"),
        ("nan", "0.5", 1e-6, "failed"),
        ("1e999", "1e998", 1e-6, "failed"),
        ("1000000001", "1000000000", 1e-6, "failed"),
        ("1000000001.0", "1000000000", 1e-6, "failed"),
        ("1e20", "100000000000000000001", 1e-6, "failed"),
        ("0.5 1", "0.5", 1e-6, "failed"),
    ],
)
def test_output_is_compared(actual, expected, tolerance, status):
    assert compare_output(actual, expected, tolerance).status == status


def test_the_first_wrong_line_is_named():
    assert compare_output("a\nb", "a\nc", None).message == "Line 2 of the output: expected 'c', got 'b'"
