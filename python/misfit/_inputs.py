"""Python's data and options, in the forms that the trainer takes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_any_real_numeric_dtype, is_timedelta64_dtype

from ._native import MisfitError, Source

Recording: TypeAlias = "str | PathLike[str] | pd.DataFrame | pd.Series[Any] | NDArray[Any]"
Data: TypeAlias = "Recording | Sequence[Recording] | Sequence[float] | Sequence[Sequence[float]]"
Option: TypeAlias = "str | PathLike[str] | float | bool | Sequence[str | int] | None"

_RECORDINGS = (str, PathLike, pd.DataFrame, pd.Series, np.ndarray)


def keywords(options: Mapping[str, Option]) -> list[tuple[str, str | None]]:
    """Each value as it would be typed after its flag."""

    def text(value: object) -> str:
        if isinstance(value, Iterable) and not isinstance(value, str):
            return ",".join(map(str, value))
        return fspath(value) if isinstance(value, PathLike) else str(value)

    return [(name, None if value is None else text(value)) for name, value in options.items()]


@contextmanager
def sources(data: Data, name: str = "data") -> Iterator[list[Source]]:
    """The recordings in `data`, which can be read until the context ends."""
    with ExitStack() as stack:
        if isinstance(data, list | tuple) and all(isinstance(it, _RECORDINGS) for it in data):
            each = (sources(it, f"{name}[{index}]") for index, it in enumerate(data))
            yield [source for context in each for source in stack.enter_context(context)]
        elif isinstance(data, str | PathLike):
            yield Source.files(data)
        elif isinstance(data, pd.DataFrame | pd.Series):
            yield _from_frame(pd.DataFrame(data), name, stack)
        else:
            yield [_from_array(data, name)]


def _from_array(data: object, name: str) -> Source:
    try:
        # A masked value is a missing one. Complex numbers and dates are refused.
        values = np.ma.asarray(data).astype(np.float64, casting="same_kind")
        values = np.ma.filled(values, np.nan)
    except (TypeError, ValueError) as error:
        raise MisfitError(f"{name} is no table of numbers, DataFrame or path: {error}") from None
    return Source.table(name, [], values[:, np.newaxis] if values.ndim == 1 else values)


def _from_frame(frame: pd.DataFrame, name: str, stack: ExitStack) -> list[Source]:
    # Pandas numbers the columns that have no names.
    has_names = not all(isinstance(column, int) for column in frame.columns)
    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        frame = frame.reset_index(names=frame.index.name or "time", allow_duplicates=True)
        has_names = True
    elif has_names and any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    frame = frame.set_axis([str(column) for column in frame.columns], axis="columns")
    for place, (column, dtype) in enumerate(frame.dtypes.items()):
        if is_timedelta64_dtype(dtype):
            frame.isetitem(place, frame.iloc[:, place].dt.total_seconds().to_numpy())
            frame = frame.rename(columns={column: f"{column} (s)"})

    if all(is_any_real_numeric_dtype(dtype) for dtype in frame.dtypes):
        values = frame.to_numpy(np.float64, na_value=np.nan)
        return [Source.table(name, list(frame.columns) if has_names else [], values)]
    # Dates, labels and words go to the command's own reader, so that they mean what they do there.
    path = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "frame.csv")
    frame.to_csv(path, index=False, header=has_names)
    return Source.files(path, name)
