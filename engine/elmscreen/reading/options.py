"""The cohort options. The command's flags, the REST fields and the review form come from here."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from elmscreen.problems import InputError, Problem

Texts = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]

Encoding = Literal[
    "windows-1250",
    "windows-1251",
    "windows-1252",
    "windows-1253",
    "windows-1254",
    "windows-1255",
    "windows-1256",
    "gbk",
    "big5",
    "shift-jis",
    "euc-kr",
    "mac-roman",
]

FILE_OPTIONS = ("labels", "atlas", "subject_order")
"""Options whose value may name one of the cohort's files."""


def _one(description: str) -> Any:
    return Field(None, description=description)


def _many(name: str, singular: str, description: str, most: int = 10_000) -> Any:
    """The singular is the command's flag, and is accepted as a name too."""
    names = AliasChoices(name, singular)
    return Field([], description=description, validation_alias=names, max_length=most)


class CohortOptions(BaseModel):
    """Each is needed only where the files leave it open."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        str_max_length=1000,
    )

    labels: str | None = _one("the table of diagnoses")
    label_column: str | None = _one("the column that holds the diagnosis or score, or none")
    id_column: str | None = _one("the column that holds the subject ids")
    target: Literal["groups", "continuous"] | None = _one(
        "whether the label names groups or is a score (default: a score if it has many values)"
    )
    positive: str | None = _one("the label of the patients")
    groups: Texts = _many("groups", "group", "a label to compare, or NAME=LABEL+LABEL to merge")
    site_column: str | None = _one("the column that names the site, or none")
    person_column: str | None = _one("the column that ties one person's scans together, or none")
    covariates: Texts = _many("covariates", "covariate", "a column whose effect is removed")
    where: Texts = _many(
        "where", "where", 'a rule that every subject meets, such as "AGE < 18"', 100
    )
    match: Texts = _many(
        "match", "match", "a column to match the groups on; NAME:2 matches to within 2", 20
    )
    atlas: str | None = _one(
        "a built-in atlas, such as aal90 or schaefer400n7, or a label file or image"
    )
    kind: Literal["matrix", "timeseries", "freesurfer", "table"] | None = _one(
        "what the files hold"
    )
    time_axis: Literal["rows", "columns"] | None = _one("which way time runs in a time series")
    connectivity: Literal["pearson", "partial", "tangent"] | None = _one(
        "what to compute from time series (default: pearson)"
    )
    fisher_z: bool = Field(False, description="turn correlations into Fisher's z, unless they are")
    variable: str | None = _one("which to read of the arrays or weightings in each file")
    variant: str | None = _one("which to read of a pipeline's several outputs")
    triangle: Literal["upper", "lower", "mean"] | None = _one("what to read of asymmetric matrices")
    repeats: Literal["keep", "average", "first"] | None = _one("what to do with a person's scans")
    session_order: Texts = _many(
        "session_order", "session", "a session's name; list them in order of time"
    )
    namesakes: Literal["people", "scans"] | None = _one(
        "whether files that share a subject id are different people, or scans of one person"
    )
    subject_axis: Literal["first", "last"] | None = _one("the axis of the subjects in a stack")
    subject_order: str | None = _one(
        "for data without ids: a file of ids in the data's order, or the word labels if the label"
        " table is in that order"
    )
    edge_order: Literal["rows", "columns"] | None = _one(
        "how unnamed edges run along the upper triangle: rows (NumPy) or columns (nilearn, MATLAB)"
    )
    measures: Texts = _many("measures", "measure", "a FreeSurfer measure to read, or aseg")
    sheet: str | None = _one("the worksheet to read from a workbook")
    encoding: Encoding | None = _one("the encoding of text that is not Unicode (default: detected)")
    decimal: Literal["point", "comma"] | None = _one("the decimal mark")
    missing_values: Texts = _many("missing_values", "missing_value", "one more code for missing")
    drop_columns: Texts = _many("drop_columns", "drop_column", "a column that is not a feature")
    exclude: Texts = _many("exclude", "exclude", "a subject to leave out")
    skip_unlabelled: bool = Field(False, description="go on without subjects who have no label row")
    skip_unreadable: bool = Field(
        False, description="go on without files that cannot be read and subjects who lack files"
    )

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


def parse_options(values: Mapping[str, Any]) -> CohortOptions:
    """None and empty text count as not given."""
    try:
        return CohortOptions(**{name: v for name, v in values.items() if v not in (None, "")})
    except ValidationError as invalid:
        raise InputError(
            *(
                Problem(f"The option {e['loc'][0]} is not valid.", f"{e['msg']}.")
                if e["type"] != "extra_forbidden"
                else Problem(
                    f"There is no cohort option {e['loc'][0]}.",
                    f"The options are: {', '.join(CohortOptions.model_fields)}.",
                )
                for e in invalid.errors()
            )
        ) from None
