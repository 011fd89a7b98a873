"""Check the posterior.nc of TestArviZReads with both of ArviZ's engines."""

import json
import sys

import arviz
import h5py
import numpy as np


def expected(shape: tuple[int, ...], first_row: int, first_column: int) -> np.ndarray:
    """Give the whole numbers from which the Go tests make their values."""
    size = int(np.prod(shape[2:]))
    series, row, column = np.indices((*shape[:2], size))
    return ((series * 100_003 + row + first_row) * 20_011 + column + first_column).reshape(shape)


path, segment = sys.argv[1:]
for engine in ("h5netcdf", "netcdf4"):
    data = arviz.from_netcdf(path, engine=engine)
    for prefix, first_row, rows in (("warmup_", 0, 10), ("", 10, 30)):
        posterior, stats, hot = (data[prefix + name] for name in ("posterior", "sample_stats", "tempered"))
        assert list(posterior.data_vars) == ["chain__", "x", "x_dim_0", "chain_", "k", "=σ", "temperature"], posterior
        assert posterior["x"].dims == ("chain", "draw", "x_dim_0_", "x_dim_1")
        assert list(posterior["x_dim_1"]) == [1, 2, 3] and list(posterior["chain"]) == [0, 1, 2, 3]
        assert np.array_equal(posterior["chain__"], expected((4, rows), first_row, 0) + 0.25)
        assert np.array_equal(posterior["x"], expected((4, rows, 2, 3), first_row, 1) + 0.25)
        assert np.array_equal(posterior["k"], -expected((4, rows, 2), first_row, 9))
        assert np.array_equal(stats["diverging"], expected((4, rows), first_row, 13) % 3 % 2)
        assert (posterior["k"].dtype, stats["diverging"].dtype) == (np.int64, bool)
        assert hot["temperature_"].dims == ("chain", "draw", "temperature")
        assert np.array_equal(hot["x"], expected((4, rows, 2, 2, 3), first_row, 16) + 0.25)
    assert int(data.attrs["seed"]) == 2**63 + 7 and data.attrs["format_version"] == 1
    assert data.attrs["config"] == "# é\n" * 20_000
    assert json.loads(data.attrs["hashes"]) == {"data": "abc"}
    assert len(json.loads(data.attrs["record"])["warnings"]) == 2
    assert "x[2, 3]" in arviz.summary(data, var_names=["x"], kind="stats").index

with h5py.File(path) as f:
    assert h5py.h5ds.is_attached(f["posterior/x"].id, f["posterior/draw"].id, 1)
with h5py.File(segment) as f:
    draws = f["draws"]
    shape = [draws.attrs[name] for name in ("series", "columns", "block_rows")]
    block = draws[: np.prod(shape)].reshape(shape)
    assert np.array_equal(block[:, 0], expected((4, shape[2]), 0, 0) + 0.25)
with h5py.File(segment.replace("segment-000001", "checkpoint")) as f:
    assert json.loads(f["index"][:].tobytes())["iteration"] == 25
