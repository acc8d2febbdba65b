"""Each module's own Test class, by the same command line in the host and in a real Slicer."""

import os

import pytest

from Testing.host import module_folders
from Testing.slicer_tests.running import HOST, run, slicer_options

_CODE = (
    "import unittest; "
    "suite = unittest.defaultTestLoader.loadTestsFromName('{0}.{0}Test'); "
    "result = unittest.TextTestRunner(verbosity=2).run(suite); "
    "assert result.wasSuccessful() and result.testsRun; "
    "print('Self-tests passed:', result.testsRun)"
)
each_module = pytest.mark.parametrize("name", [folder.name for folder in module_folders()])


def run_self_tests(program, name):
    return run([*program, *slicer_options(module_folders(), _CODE.format(name))])


@each_module
def test_self_tests_pass_in_the_host(name):
    assert "Self-tests passed:" in run_self_tests(HOST, name)


@each_module
@pytest.mark.skipif("AIRWAYVESSEL_SLICER" not in os.environ, reason="AIRWAYVESSEL_SLICER names no Slicer")
def test_self_tests_pass_in_a_real_slicer(name):
    assert "Self-tests passed:" in run_self_tests([os.environ["AIRWAYVESSEL_SLICER"]], name)


def test_a_failure_in_the_host_is_a_failure_here():
    with pytest.raises(AssertionError, match="on purpose"):
        run([*HOST, *slicer_options(module_folders(), "raise RuntimeError('on purpose')")])
