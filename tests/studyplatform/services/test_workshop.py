import os

import pytest

from studyplatform.errors import InputError
from studyplatform.services import building, workshop


def test_the_child_is_kept_and_is_started_again_after_it_ends():
    first = workshop.call(os.getpid)
    assert workshop.call(os.getpid) == first != os.getpid()
    with pytest.raises(InputError, match="ran out of memory"):
        workshop.call(os._exit, 1)
    assert workshop.call(os.getpid) != first
    # As when it has been idle for long.
    workshop._child.kill()
    workshop._child.wait()
    assert workshop.call(print, "Printing does not get into the reply.") is None


def test_bad_input_comes_back_as_its_message_and_a_fault_as_a_fault():
    with pytest.raises(InputError, match="line 1: this is not valid YAML"):
        workshop.call(building.build, "a: [", "study.yaml", ())
    with pytest.raises(RuntimeError, match="ValueError"):
        workshop.call(int, "x")
