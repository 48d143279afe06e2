import json
from typing import NamedTuple

import pytest

from dtgui.__main__ import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one message of a failure, which only progress may precede."""
        *earlier, last = self.err.splitlines()
        assert (self.status, self.out) == (1, "")
        assert all(line.endswith("…") for line in earlier), earlier
        assert last.startswith("Error: ")
        return last


@pytest.fixture
def command(capsys):
    def run(*arguments):
        return Run(main([str(one) for one in arguments]), *capsys.readouterr())

    return run
