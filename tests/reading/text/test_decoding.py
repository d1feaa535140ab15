"""Encodings."""

import pytest

from elmscreen import read_cohort
from support.cohorts import lines, said, write


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "编号 诊断 对照 患者"),
        ("gbk", "id dx 健康对照 精神分裂症"),
        ("cp1251", "Номер Диагноз контроль пациент"),
        ("cp1251", "id dx норма шизофрения"),
        ("cp1252", "id diagnóstico Témoin Alzheimer’s"),  # noqa: RUF001
    ],
)
def test_tables_from_any_windows(tmp_path, encoding, words):
    id_column, column, *labels = words.split()
    table = lines((id_column, column, "f"), *((f"s{n}", labels[n % 2], n + 0.5) for n in range(8)))
    cohort = read_cohort(write(tmp_path / "t.csv", table.encode(encoding)), label_column=column)
    assert cohort.labels == labels * 4
    assert "name the encoding" in said(cohort)


@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("gbk", "男 女"),
        ("windows-1252", "größe x"),
        ("shift-jis", "健常 患者"),
        ("windows-1250", "mąż żona"),
    ],
)
def test_the_encoding_can_be_named(tmp_path, encoding, labels):
    table = lines(("id", "dx", "f"), *((f"s{n}", x, n + 0.5) for n, x in enumerate(labels.split())))
    for content in (table.encode(encoding), table.encode()):
        cohort = read_cohort(write(tmp_path / "t.csv", content), encoding=encoding)
        assert cohort.labels == labels.split()
