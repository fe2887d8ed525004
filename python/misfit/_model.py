"""Models, and what can be done with them."""

import json
import re
from dataclasses import dataclass, field
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _native
from ._inputs import Data, Option, keywords, sources


@dataclass(frozen=True, repr=False)
class Model:
    """A model, as a device runs it. It never changes: `tune` and `adapt` give a new one.

    Data is a DataFrame, an array with one row a sample, a file or folder, or a list of these
    recordings. Options are the flags of the command with the same name: `false_alarms=0.001`
    is `--false-alarms 0.001`.
    """

    file: bytes
    """The bytes of the model file."""
    summary: str = field(default="", compare=False)
    """What the command prints, if the model comes straight from `train` or `import_network`."""

    def score(self, data: Data, **options: Option) -> pd.DataFrame:
        """One verdict a window, with the columns of `misfit score`. The threshold is 1.0.

        `fields=["time", "level", "rise"]` chooses other columns.
        """
        with sources(data) as recordings:
            csv = _native.score((self.file, recordings, keywords(options)))
        return _frame(csv)

    def features(self, data: Data, **options: Option) -> pd.DataFrame:
        """Each window's measured features, with the unit in each column's name.

        With `decibels=True`, amplitudes are in decibels.
        """
        with sources(data) as recordings:
            csv = _native.features((self.file, recordings, keywords(options)))
        return _frame(csv)

    def tune(self, data: Data = (), **options: Option) -> "Model":
        """The model with a new threshold or alarm rule. `threshold` and `alarm` need no data."""
        with sources(data) as recordings:
            return Model(_native.tune((self.file, recordings, keywords(options))))

    def adapt(self, data: Data, **options: Option) -> "Model":
        """The model after it has relearned what is normal, exactly as a device does.

        With `add=True` it keeps what it knew, and adds the states in `data`. Data that looks like
        a fault is refused, unless `force=True`.
        """
        with sources(data) as recordings:
            return Model(_native.adapt((self.file, recordings, keywords(options))))

    def encode(self, data: Data, **options: Option) -> pd.DataFrame:
        """Each window's code and, with `spread=True`, a variational model's deviations."""
        with sources(data) as recordings:
            return _table(*_native.encode((self.file, recordings, keywords(options))))

    def decode(self, codes: Data, **options: Option) -> pd.DataFrame:
        """The features that each row of codes stands for."""
        with sources(codes, "codes") as recordings:
            return _table(*_native.decode((self.file, recordings, keywords(options))))

    def evaluate(
        self, data: Data = (), *, normal: Data = (), anomaly: Data = (), **options: Option
    ) -> dict[str, Any]:
        """The figures of `misfit eval --json`, such as `auc`.

        Give `normal` and `anomaly`, or else `data` and its column of truth as `label="anomaly"`.
        """
        with (
            sources(data) as labelled,
            sources(normal, "normal") as good,
            sources(anomaly, "anomaly") as bad,
        ):
            text = _native.evaluate((self.file, labelled, keywords(options)), good, bad)
        figures: dict[str, Any] = json.loads(text)
        return figures

    def export(self, name: str, **options: Option) -> list[Path]:
        """Writes the files of `misfit export NAME.misfit` for firmware, and gives their paths.

        For example `c="firmware", target="cortex-m4f"`, or `arduino="pump.zip"`.
        """
        return _native.export((self.file, [], keywords(options)), name.removesuffix(".misfit"))

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Writes the file whole or not at all. Only `force` replaces a file that is no model."""
        _native.save(self.file, path, force)

    def inspect(self) -> dict[str, Any]:
        """The facts of `misfit inspect --json`, such as `channels`, `window` and `ram_bytes`."""
        facts: dict[str, Any] = json.loads(_native.inspect(self.file))
        return facts

    def __repr__(self) -> str:
        return _columns(_native.describe(self.file))


def train(data: Data, *, anomaly: Data = (), **options: Option) -> Model:
    """Learns what is normal.

    `data` is a DataFrame, an array with one row a sample, a file or folder, or a list of these
    recordings. The options are the flags that `misfit train --help` lists, such as `rate=50`,
    `window=256`, `layers=[64, 8]` or `log_bands=True`. `anomaly` holds known faults, which help
    to choose the features.
    """
    with sources(data) as recordings, sources(anomaly, "anomaly") as faults:
        file, lines = _native.train((b"", recordings, keywords(options)), faults)
    return Model(file, _columns(lines))


def import_network(
    network: str | PathLike[str] | bytes,
    data: Data,
    *,
    front_end: Model | None = None,
    **options: Option,
) -> Model:
    """Makes a model of an ONNX or TFLite autoencoder, given as a path or as the file's bytes.

    `data` is normal, and the network has not been trained on it. With a `front_end`, the network
    takes that model's `features` in place of readings.
    """
    source = (None, network) if isinstance(network, bytes) else (network, b"")
    with sources(data) as recordings:
        call = (front_end.file if front_end else b"", recordings, keywords(options))
        file, lines = _native.import_network(call, source)
    return Model(file, _columns(lines))


def blank(**options: Option) -> Model:
    """A model that knows nothing yet, for a device or `adapt` to teach.

    It needs `channels`, as names or a count, `rate` and `full_scale`.
    """
    return Model(_native.blank((b"", [], keywords(options))))


def load(path: str | PathLike[str]) -> Model:
    """Reads and checks a model file."""
    return Model(_native.load(path))


def _columns(lines: list[tuple[str, str]]) -> str:
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:{width}}  {text}" for label, text in lines)


def _table(names: list[str], values: bytes) -> pd.DataFrame:
    rows = np.frombuffer(values, np.float32).reshape(-1, len(names))
    return pd.DataFrame(rows, columns=names, copy=True)


# These hold the user's own names, which must stay text even if they look like numbers.
_TEXT_FIELDS = ["file", "cause", "change"]
# The command puts an apostrophe before what a spreadsheet would take for a formula.
_GUARDED = r"^'(?=[-=+@])"


def _frame(csv: bytes) -> pd.DataFrame:
    frame = pd.read_csv(
        BytesIO(csv),
        dtype=dict.fromkeys(_TEXT_FIELDS, str),
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
        float_precision="round_trip",
    )
    for name in frame.columns.intersection(_TEXT_FIELDS):
        frame[name] = frame[name].fillna("").str.replace(_GUARDED, "", regex=True)
    return frame.rename(columns=lambda name: re.sub(_GUARDED, "", name))
