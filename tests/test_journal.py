from contextlib import closing

import portalocker
import pytest

from gramcall import InputError
from gramcall.batch.journal import Journal


def test_a_disk_without_locks_still_keeps_a_journal(tmp_path, monkeypatch):
    def no_locks(*_):
        raise portalocker.LockException("No locks available")

    monkeypatch.setattr(portalocker, "lock", no_locks)
    with closing(Journal(tmp_path / "results.json", "key", 1)) as journal:
        assert '"key": "key"' in journal.path.read_text()


def test_a_second_run_on_the_same_results_is_refused(tmp_path):
    with closing(Journal(tmp_path / "results.json", "key", 1)), pytest.raises(InputError, match="another run"):
        Journal(tmp_path / "results.json", "key", 1)
