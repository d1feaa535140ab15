"""For whom a model works: what a run and a validation both report beside the headline."""

from elmscreen.data.cohort import Cohort
from elmscreen.data.tables import Table
from elmscreen.evaluation.calibration import calibration_of, calibration_table
from elmscreen.evaluation.predictive_values import at_cohort_prevalence
from elmscreen.evaluation.scored import Scored
from elmscreen.evaluation.subgroups import subgroup_table
from elmscreen.evaluation.summary import ForWhom


def for_whom(scored: Scored, cohort: Cohort) -> tuple[ForWhom, dict[str, Table]]:
    """``cohort`` has the rows of ``scored``. A table without data is left out."""
    tables = {"subgroups": subgroup_table(scored, cohort), "calibration": calibration_table(scored)}
    summary: ForWhom = {
        "calibration": calibration_of(scored),
        "predictive_values": at_cohort_prevalence(scored),
    }
    return summary, {name: table for name, table in tables.items() if table}
