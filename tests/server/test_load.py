"""A few seconds of load.py."""
import load
from helpers import SANITIZED


def test_many_clients_beside_a_writer(writable, sample):
    done, sizes = load.run(writable, sample / "posters/0.jpg", seconds=2)
    assert all(done[job] for job in ("question", "snapshot", "cut", "slow", "oversized", "commit"))
    (first_memory, first_files), (last_memory, last_files) = sizes[0], sizes[-1]
    assert last_files <= first_files + 2
    if not SANITIZED:
        assert last_memory <= first_memory + 32
