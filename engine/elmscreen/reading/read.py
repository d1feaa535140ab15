"""The one reader behind the browser, the REST interface, the command and Python."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from pathlib import Path
from typing import Any

from elmscreen.compute.reproducibility import one_blas_thread
from elmscreen.data.cohort import Cohort
from elmscreen.problems import InputError, Problem
from elmscreen.reading.checks import check, cleaned
from elmscreen.reading.features.atlas_files import NAME_LISTS
from elmscreen.reading.features.atlases import builtin_atlas
from elmscreen.reading.gather import Gathered, cohort_of, gather
from elmscreen.reading.join import join
from elmscreen.reading.labels.phenotypes import TABLE_ORDER
from elmscreen.reading.labels.roles import Roles
from elmscreen.reading.log import ProblemLog
from elmscreen.reading.options import FILE_OPTIONS, CohortOptions, parse_options
from elmscreen.reading.selection.choice import chosen
from elmscreen.reading.selection.quality import with_quality
from elmscreen.reading.sources import Source, sources_at

type PathLike = str | os.PathLike[str]
type Parsed = dict[str, tuple[Gathered, ProblemLog]]
"""What some files hold and what was wrong with them, by the options that bear on parsing."""

_AFTER_PARSING = {
    *("where", "match", "exclude", "covariates", "groups", "positive", "target"),
    *("site_column", "person_column", "repeats", "session_order", "skip_unlabelled"),
}


def read_cohort(paths: PathLike | Iterable[PathLike], /, *more: PathLike, **options: Any) -> Cohort:
    """Read files, folders or archives into a cohort.

    Parameters
    ----------
    paths, *more : path or iterable of paths
        Files, folders, or zip, tar and gzip archives, in any form that docs/inputs.md lists.
    **options
        The cohort options of docs/inputs.md, such as ``labels="participants.tsv"``,
        ``label_column="DX"`` and ``atlas="aal90"``. Each is needed only where the files leave it
        open. ``where=["AGE < 18"]`` and ``match=["AGE", "SEX"]`` choose who is in the cohort.

    Returns
    -------
    Cohort
        ``X`` of shape (n_subjects, n_features), with NaN for a missing value; ``y`` of shape
        (n_subjects,), or None without labels; the names of the rows and columns in ``subjects``
        and ``features``; and the warnings in ``problems``.

    Raises
    ------
    InputError
        For whatever would make the result wrong. Its ``problems`` list every cause, each with the
        option that answers it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> scratch = tempfile.TemporaryDirectory()
    >>> folder = pathlib.Path(scratch.name)
    >>> _ = (folder / "sub-01.txt").write_text("1 .2 .3\\n.2 1 .4\\n.3 .4 1")
    >>> _ = (folder / "sub-02.txt").write_text("1 .5 .6\\n.5 1 .7\\n.6 .7 1")
    >>> _ = (folder / "labels.csv").write_text("id,dx\\n2,patient\\n1,control")
    >>> cohort = read_cohort(folder, labels=folder / "labels.csv")
    >>> cohort.X
    array([[0.2, 0.3, 0.4],
           [0.5, 0.6, 0.7]])
    >>> cohort.features, cohort.labels, cohort.positive
    (['1--2', '1--3', '2--3'], ['control', 'patient'], 'patient')
    >>> scratch.cleanup()
    """
    return next(read_cohorts([*_listed(paths), *more], [options]))


def _listed(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def read_cohorts(
    paths: PathLike | Iterable[PathLike], choices: Iterable[Mapping[str, Any]]
) -> Iterator[Cohort]:
    """`read_cohort` with each set of options, parsing the files no more often than they need."""
    tops, kept = dict.fromkeys(map(Path, _listed(paths))), dict[str, Parsed]()
    for options in map(dict, choices):
        named_files = [options.get(option) for option in FILE_OPTIONS]
        attached, sources = _attach(options), chain.from_iterable(map(sources_at, tops))
        shelf = kept.setdefault(repr(named_files), {})
        cohort = read_sources(sources, parse_options(options), attached, parsed=shelf)
        files = {
            (option, options[option]): Path(path).absolute()
            for option, path in zip(FILE_OPTIONS, named_files, strict=True)
            if path and any(source.name == options[option] for source in attached)
        }
        yield replace(cohort, reread=partial(_read_again, [top.absolute() for top in tops], files))


def _read_again(
    tops: list[Path], files: Mapping[tuple[str, str], Path], choices: Iterable[Mapping[str, Any]]
) -> Iterator[Cohort]:
    """A cohort's options have only the names of files. ``files`` says where each lies."""
    located = ({n: files.get((n, str(v)), v) for n, v in options.items()} for options in choices)
    return read_cohorts(tops, located)


def _attach(options: dict[str, Any]) -> list[Source]:
    """The files that the options name by path. The options are left with their names alone."""
    attached = []
    for option in FILE_OPTIONS:
        value = options.get(option)
        if not value or (option == "atlas" and builtin_atlas(str(value))):
            continue
        if (option, value) == ("subject_order", TABLE_ORDER):
            continue
        if not (path := Path(value)).is_file():
            known = " docs/inputs.md lists the built-in atlases." * (option == "atlas")
            raise InputError(
                Problem("There is no such file.", f"Check the path.{known}", str(path))
            )
        attached.append(Source.of_path(path, path.name))
        options[option] = path.name
        if option == "atlas" and (image := re.fullmatch(r"(.+)\.nii(\.gz)?", path.name)):
            beside = (path.with_name(image[1] + suffix) for suffix in NAME_LISTS)
            attached += [Source.of_path(file, file.name) for file in beside if file.is_file()]
    return attached


def read_sources(
    sources: Iterable[Source],
    options: CohortOptions,
    attached: Sequence[Source] = (),
    on_progress: Callable[[float, str], None] = lambda share, file: None,
    parsed: Parsed | None = None,
) -> Cohort:
    """Options that name a file find it in ``attached`` or ``sources``, and never on disk.

    Calls for the same files may share one ``parsed``, which starts empty.
    """
    parsed = {} if parsed is None else parsed
    key = options.model_dump_json(exclude=_AFTER_PARSING)
    log = parsed[key][1].going_on_with(options) if key in parsed else ProblemLog(options)

    def build() -> Cohort:
        if key in parsed:
            return cohort_of(parsed[key][0], log)
        files = gather(sources, attached, log, stack, on_progress)
        # In a table, a column that an option names is no longer a feature.
        if all(data.from_files for data in files.parts):
            parsed[key] = files, log.going_on_with(options)
        return cohort_of(files, log)

    with ExitStack() as stack, one_blas_thread():
        return _conclude(log, build)


def join_cohorts(cohorts: Sequence[Cohort], **options: Any) -> Cohort:
    """The features of several cohorts of the same people, side by side.

    Parameters
    ----------
    cohorts : sequence of Cohort
        Subjects are matched by id. Labels, sites and covariates come from the first that has them.
    **options
        ``skip_unreadable=True`` goes on without people who are not in all cohorts, and
        ``positive`` names the patients' label. ``where`` and ``match`` are as in `read_cohort`.

    Returns
    -------
    Cohort
        With ``X`` of shape (n_shared_subjects, the sum of the cohorts' n_features).

    Raises
    ------
    InputError
        If the cohorts differ in their subjects, their labels or their positive class.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> scratch = tempfile.TemporaryDirectory()
    >>> one, two = (pathlib.Path(scratch.name, name) for name in ("one.csv", "two.csv"))
    >>> _ = one.write_text("id,dx,thickness\\ns1,control,2.5\\ns2,patient,2.1")
    >>> _ = two.write_text("id,fa\\ns2,0.4\\ns1,0.5")
    >>> joined = join_cohorts([read_cohort(one), read_cohort(two)])
    >>> joined.features, joined.X.tolist()
    (['thickness', 'fa'], [[2.5, 0.5], [2.1, 0.4]])
    >>> scratch.cleanup()
    """
    log = ProblemLog(parse_options(options))

    def build() -> Cohort:
        joined = reduce(lambda a, b: join(a, b, log), cohorts)
        joined = replace(joined, options=dict(joined.options), reread=None)
        given = log.options.given()
        if where := given.get("where"):
            joined.options["where"] = [*joined.options.get("where", []), *where]
        if match := given.get("match"):
            joined.options["match"] = match
        if joined.continuous or (joined.positive and not log.options.positive):
            return joined
        roles = Roles(None, {}, log, joined.columns)
        return replace(joined, positive=roles.positive(joined.labels or []))

    return _conclude(log, build)


def _selected(everyone: Cohort, log: ProblemLog) -> Cohort:
    """Rules and matching wait until other questions are answered, since they depend on those."""
    cohort = everyone if log.blocked else chosen(everyone, log.options.where, log.options.match)
    if not cohort.continuous and set(cohort.labels or []) != set(everyone.labels or []):
        labels = cohort.labels or []
        if cohort.positive not in labels:
            cohort = replace(cohort, positive=Roles(None, {}, log, cohort.columns).positive(labels))
    return replace(cohort, roster=replace(everyone.without_features(), roster=None))


def _conclude(log: ProblemLog, build: Callable[[], Cohort]) -> Cohort:
    try:
        cohort = build()
        if not cohort.subjects:
            raise InputError(Problem("No subject is left.", "Check the groups and exclusions."))
        if cohort.features:
            check(cohort := _selected(with_quality(cleaned(cohort, log)), log), log)
    except InputError as error:
        log.add(*error.problems)
    if log.blocked:
        raise InputError(*log.problems())
    return replace(cohort, problems=log.problems())
