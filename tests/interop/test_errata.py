import pytest

from adcp_grade.core.options import SuiteOptions
from adcp_grade.storyboard.plan.errata import admitted_fields, errata_of_suite
from adcp_grade.suite.obtain import suite_to_browse
from tests.interop.installs import SCHEMA_FOLDERS


@pytest.mark.official
def test_every_erratum_names_what_its_releases_have(official_suite):
    named, found = set(), set()
    for version in SCHEMA_FOLDERS:
        suite = suite_to_browse(SuiteOptions(directory=official_suite(version)), print)
        boards = {each.storyboard.id: each.storyboard for each in suite.storyboards}
        for erratum in errata_of_suite(version):
            parts = {*erratum.storyboards, *erratum.phases, *erratum.steps}
            here = set()
            for name in boards.keys() & erratum.storyboards:
                for phase, step in boards[name].steps():
                    if erratum.covers(phase, step):
                        here |= {name, phase.id, step.id}
            assert here or not parts, (version, erratum.defect)
            named |= {(erratum.defect, part) for part in parts}
            found |= {(erratum.defect, part) for part in here}
        assert all((suite.schemas_dir / ref).is_file() for ref in admitted_fields(version))
    assert named - found == set()
