import pytest

from labelparse._util.files import atomic_write


def write(path, error=None, **options):
    with atomic_write(path, **options) as file:
        file.write("new")
        if error:
            raise error


def test_an_interrupted_write_leaves_what_was_there(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write(path, KeyboardInterrupt())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
    write(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["new"]


def test_an_input_is_not_overwritten_under_any_name(tmp_path):
    path, link = tmp_path / "in", tmp_path / "link"
    path.write_text("old")
    link.symlink_to(path)
    for target, source in ((path, path), (link, path), (path, tmp_path)):
        with pytest.raises(ValueError, match="among the inputs"):
            write(target, inputs=[source])
    assert path.read_text() == "old"
