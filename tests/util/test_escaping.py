import pytest

from labelparse._util.escaping import escape_formula, printable


@pytest.mark.parametrize("text", ["=1+1", " =A1", "@SUM(1)", "- Sports", "+1+1", "\tx"])
def test_a_formula_is_marked_as_text(text):
    assert escape_formula(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "Sports", "-1", "+0.5", "-1e-05", "-", "a=b", "'=1"])
def test_other_cells_are_left_alone(text):
    assert escape_formula(text) == text


def test_control_characters_do_not_reach_a_terminal():
    assert printable("\x1b[2Jé\n\x9b\u202e") == "\\u001b[2Jé\n\\u009b\\u202e"
