import os

import pytest

from models import prepared as module
from models.prepared import prepared


@pytest.fixture
def root(tmp_path, monkeypatch):
    (folder := tmp_path / "prepared").mkdir()
    monkeypatch.setattr(module, "cached_assets_path", lambda *_: folder)
    return folder


def get(identity, text):
    return prepared(lambda: identity, lambda at: (at / "it").write_text(text), lambda at: (at / "it").read_text())


def test_it_is_prepared_once_for_each_identity(root):
    assert [get(1, "first"), get(1, "again"), get(2, "other")] == ["first", "first", "other"]


def test_a_spoiled_one_is_prepared_again(root):
    get(1, "first")
    next(root.glob("*/it")).write_bytes(b"\xff\xfe")
    assert get(1, "again") == "again"


def test_nothing_is_left_of_one_that_failed_or_was_killed(root):
    (root / "partial").mkdir()
    (root / "partial" / "it").write_text("half")
    with pytest.raises(TypeError):
        get(1, None)
    assert not list(root.iterdir())


def test_only_those_that_were_used_last_are_kept(root):
    for identity in (1, 2, 3, 1, 4):
        for folder in root.iterdir():
            os.utime(folder, (0, folder.stat().st_mtime - 60))
        get(identity, str(identity))
    assert sorted(path.read_text() for path in root.glob("*/it")) == ["1", "3", "4"]
