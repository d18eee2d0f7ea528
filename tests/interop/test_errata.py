import pytest

from adcp_grade.options import SuiteOptions
from adcp_grade.plan.errata import all_errata, errata_for
from adcp_grade.suite.obtain import suite_to_browse
from tests.interop.installs import SCHEMA_FOLDERS


def test_every_erratum_has_a_condition():
    assert [each for each in all_errata() if not each.when and not each.when_failed] == []


@pytest.mark.official
@pytest.mark.parametrize("version", SCHEMA_FOLDERS)
def test_every_erratum_names_steps_that_its_releases_have(official_suite, version):
    suite = suite_to_browse(SuiteOptions(directory=official_suite(version)), print)
    matched = [
        erratum
        for loaded in suite.storyboards
        for erratum in errata_for(loaded, version)
        if set(erratum.steps) <= {step.id for _, step in loaded.storyboard.steps()}
    ]
    meant = [each for each in all_errata() if version[:3] in each.releases]
    assert meant
    assert [each for each in meant if each not in matched] == []
