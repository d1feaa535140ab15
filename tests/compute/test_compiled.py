from elmscreen import KFSELM
from elmscreen.compute.compiled import is_compiled
from support.cohorts import shifted


def test_the_kernels_count_as_compiled_where_a_round_has_cached_them(monkeypatch, tmp_path):
    KFSELM(n_rounds=1, device="cpu").fit(*shifted())
    assert is_compiled()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert not is_compiled()
