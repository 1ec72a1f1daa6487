"""Tables with typed columns: Parquet files, and DataFrames and their like in memory."""

from collections.abc import Iterator
from typing import IO, Any

from labelparse._util.extras import needs_extra
from labelparse.replies.formats.scan import Scan
from labelparse.replies.values import Numbered, RawRow

_BATCH_ROWS = 1000


def parquet_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """The rows of a Parquet file, a batch at a time."""
    with needs_extra("parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        # Asking for maps as dicts makes every column several times slower.
        maps = "strict" if any("map<" in str(each) for each in table.schema_arrow.types) else None
        index = _range_index(table.schema_arrow.pandas_metadata or {})
        for place, batch in scan.shard.take(enumerate(table.iter_batches(_BATCH_ROWS, use_threads=False))):
            for number, row in enumerate(batch.to_pylist(maps_as_pydicts=maps), place * _BATCH_ROWS):
                yield number + 1, {index["name"]: index["start"] + number * index["step"]} | row if index else row
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise ValueError(f"{scan.name} is not a readable Parquet file: {error}") from None


def _range_index(pandas_metadata: RawRow) -> RawRow | None:
    """pandas saves an index of consecutive ids, not as a column, but as a name, a start and a step in the metadata."""
    indexes = pandas_metadata.get("index_columns", ())
    return next((each for each in indexes if isinstance(each, dict) and isinstance(each["name"], str)), None)


def as_frame(table: Any) -> Any:
    """A pandas DataFrame of a pandas or Polars DataFrame, an Arrow table or a Hugging Face data set."""
    frame = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not hasattr(frame, "itertuples"):
        raise ValueError(f"replies come from a path, a DataFrame or a list of rows, not from {type(table).__name__}")
    if not frame.columns.is_unique:
        raise ValueError(f"the DataFrame has two columns named {frame.columns[frame.columns.duplicated()][0]!r}")
    named = [level for level in frame.index.names if level is not None and level not in frame.columns]
    return frame.reset_index(named) if named else frame


def frame_rows(frame: Any) -> Iterator[RawRow]:
    """A DataFrame's rows in plain Python values, with None for every kind of missing value."""
    names = list(map(str, frame.columns))
    for start in range(0, len(frame), 10 * _BATCH_ROWS):
        columns = [_plain(column) for _, column in frame.iloc[start : start + 10 * _BATCH_ROWS].items()]
        yield from (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))


def _plain(column: Any) -> list[Any]:
    cells: list[Any] = column.to_numpy(dtype=object, na_value=None).tolist()
    return [cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells] if column.dtype == object else cells
