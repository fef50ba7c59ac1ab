"""Reading model files."""

import pytest

import surmise


def test_a_missing_file_is_an_os_error_that_names_it():
    with pytest.raises(OSError, match="nowhere.bif") as caught:
        surmise.load("nowhere.bif")
    assert isinstance(caught.value, surmise.Error)
    assert (caught.value.kind, caught.value.file) == ("io", "nowhere.bif")
