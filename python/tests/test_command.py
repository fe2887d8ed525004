"""The package gives what the command gives. `cargo xtask release dist` runs these."""

import io
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import misfit

pytestmark = pytest.mark.filterwarnings("ignore::misfit.MisfitWarning")

# The command that cargo built, and the one that the wheel installed.
COMMAND = os.environ["MISFIT_COMMAND"]
INSTALLED = Path(sys.executable).with_name("misfit")


def run(arguments: str, command: str | Path = COMMAND) -> subprocess.CompletedProcess[str]:
    return subprocess.run([command, *arguments.split()], capture_output=True, text=True, check=True)


def printed(arguments: str) -> pd.DataFrame:
    text = io.StringIO(run(arguments).stdout)
    return pd.read_csv(text, keep_default_na=False, float_precision="round_trip")


def vibration(rows: int, hz: float, seed: int) -> pd.DataFrame:
    """Three axes at 200 Hz."""
    phase = 2 * np.pi * hz * np.arange(rows) / 200
    axes = np.column_stack([0.2 * np.sin(phase), 0.1 * np.cos(phase), np.ones(rows)])
    noise = np.random.default_rng(seed).normal(0, 0.02, axes.shape)
    return pd.DataFrame(axes + noise, columns=["-x", "y", "zé"])


NORMAL = vibration(3000, 23, 1)
MIXED = pd.concat([vibration(600, 23, 2), vibration(600, 71, 3)], ignore_index=True)
SIGNAL = "--rate 200 --window 64"
# The quickest kind, since the wheel under test is not optimised.
FLAGS = f"{SIGNAL} --kind pca"
train = partial(misfit.train, kind="pca")


@pytest.fixture(autouse=True)
def files(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    NORMAL.to_csv("normal.csv", index=False)
    MIXED.to_csv("mixed.csv", index=False)


@pytest.fixture
def model() -> misfit.Model:
    run(f"train normal.csv {FLAGS} -o m.misfit")
    return misfit.load("m.misfit")


def test_every_form_of_data_gives_the_commands_model(model: misfit.Model) -> None:
    for data in [NORMAL, NORMAL.astype("Float64"), "normal.csv", Path("normal.csv"), [NORMAL]]:
        assert train(data, rate=200, window=64) == model

    np.save("normal.npy", NORMAL.to_numpy())
    run(f"train normal.npy {FLAGS} -o unnamed.misfit")
    array = NORMAL.to_numpy()
    for data in [array, np.asfortranarray(array), array.tolist(), pd.DataFrame(array)]:
        assert train(data, rate=200, window=64) == misfit.load("unnamed.misfit")


def test_a_list_is_several_recordings() -> None:
    NORMAL[:1500].to_csv("a.csv", index=False)
    NORMAL[1500:].to_csv("b.csv", index=False)
    run(f"train a.csv b.csv {FLAGS} -o m.misfit")
    model = train([NORMAL[:1500], "b.csv"], rate=200, window=64)
    assert model == misfit.load("m.misfit")
    assert list(model.score([MIXED, "b.csv"])["file"].unique()) == ["data[0]", "b.csv"]


def test_clocks_and_labels_mean_what_they_do_in_a_file(model: misfit.Model) -> None:
    dates = pd.date_range("2025-03-01", periods=len(NORMAL), freq="5ms")
    seconds = pd.Index(np.arange(len(NORMAL)) / 200, name="time")
    for index in [dates, dates.tz_localize("UTC"), dates - dates[0], seconds]:
        assert train(NORMAL.set_axis(index), window=64) == model
    assert list(NORMAL.columns) == ["-x", "y", "zé"]

    labelled = pd.concat([NORMAL.assign(label="normal"), MIXED.assign(label="anomaly")])
    labelled.to_csv("labelled.csv", index=False)
    run(f"train labelled.csv {FLAGS} -o labelled.misfit")
    assert train(labelled, rate=200, window=64) == misfit.load("labelled.misfit")


def test_options_are_the_commands_flags() -> None:
    flags = "--kind vae --layers 8,2 --epochs 3 --log-bands --false-alarms 2% --columns y,zé"
    summary = run(f"train normal.csv {SIGNAL} {flags} -o m.misfit").stdout
    model = train(
        "normal.csv", rate=200, window=64, kind="vae", layers=[8, 2], epochs=3, log_bands=True,
        false_alarms=0.02, columns=("y", "zé"), hop=None,
    )  # fmt: skip
    assert model == misfit.load("m.misfit")
    assert model.summary == summary.rstrip("\n")
    assert model.inspect() == json.loads(run("inspect m.misfit --json").stdout)
    assert list(model.encode(MIXED, spread=True)) == ["code_1", "code_2", "spread_1", "spread_2"]


def test_an_array_of_counts_takes_names_a_scale_and_a_unit() -> None:
    counts = (NORMAL * 1024).round().to_numpy(np.int16)
    with pytest.raises(misfit.MisfitError, match="--scale"):
        train(counts, rate=200, unit="g")
    model = train(counts, rate=200, names=["x", "y", "w"], scale=1 / 1024, unit="x,y=g")
    features = model.features(counts)
    assert features["x velocity (mm/s)"].mean() == pytest.approx(9.6, rel=0.03)
    assert "w velocity (mm/s)" not in features


def test_verdicts_are_the_commands(model: misfit.Model) -> None:
    holed = MIXED.copy()
    holed.loc[100, "-x"] = np.nan
    holed.to_csv("holed.csv", index=False)
    expected = printed("score m.misfit holed.csv")
    assert {"ok", "invalid"} == set(expected["status"])
    # The missing reading is the cause of one verdict, and its name looks like a formula.
    assert expected["cause"].str.startswith("'-x").any()
    expected["cause"] = expected["cause"].str.removeprefix("'")

    assert_frame_equal(model.score("holed.csv"), expected, check_exact=True)
    for data in [holed, holed[["zé", "y", "-x"]], np.ma.masked_invalid(holed.to_numpy())]:
        assert_frame_equal(model.score(data), expected.assign(file="data"), check_exact=True)


def test_chosen_fields_and_features_are_the_commands(model: misfit.Model) -> None:
    fields = ["row", "trend", "warning"]
    expected = printed(f"score m.misfit mixed.csv --fields {','.join(fields)}")
    assert_frame_equal(model.score(MIXED, fields=fields), expected, check_exact=True)
    features, expected = model.features(MIXED), printed("features m.misfit mixed.csv")
    assert list(features) == [name.removeprefix("'") for name in expected]
    assert features.iloc[:, 3:].to_numpy().tolist() == expected.iloc[:, 3:].to_numpy().tolist()


def test_known_faults_reach_the_training() -> None:
    summary = run(f"train normal.csv {FLAGS} -o m.misfit --anomaly mixed.csv").stdout
    model = train("normal.csv", anomaly="mixed.csv", rate=200, window=64)
    assert (model, model.summary) == (misfit.load("m.misfit"), summary.rstrip("\n"))


def test_tuning_and_adapting_give_the_commands_models(model: misfit.Model) -> None:
    run("tune m.misfit normal.csv --false-alarms 0.2 --alarm 2/3 -o tuned.misfit")
    assert model.tune(NORMAL, false_alarms=0.2, alarm="2/3") == misfit.load("tuned.misfit") != model
    run("tune m.misfit --threshold 2 -o tuned.misfit")
    assert model.tune(threshold=2) == misfit.load("tuned.misfit") != model
    run("adapt m.misfit normal.csv --windows 40 -o adapted.misfit")
    assert model.adapt(NORMAL, windows=40) == misfit.load("adapted.misfit") != model


def test_a_blank_model_and_added_states_are_the_commands(model: misfit.Model) -> None:
    run(f"blank --channels=-x,y,zé --full-scale 2 {SIGNAL} -o blank.misfit")
    blank = misfit.blank(channels=list(NORMAL), full_scale=2, rate=200, window=64)
    assert blank == misfit.load("blank.misfit")
    run("adapt blank.misfit normal.csv -o taught.misfit")
    assert blank.adapt(NORMAL) == misfit.load("taught.misfit") != blank

    vibration(3000, 71, 4).to_csv("fast.csv", index=False)
    run("adapt m.misfit fast.csv --add -o added.misfit")
    assert model.adapt("fast.csv", add=True) == misfit.load("added.misfit") != model


def test_codes_and_features_are_the_commands(model: misfit.Model) -> None:
    run("encode m.misfit mixed.csv -o codes.npy")
    run("decode m.misfit codes.npy -o features.npy")
    codes = model.encode(MIXED)
    features = model.decode(codes)
    assert codes.to_numpy().tobytes() == np.load("codes.npy").tobytes()
    assert features.to_numpy().tobytes() == np.load("features.npy").tobytes()
    assert list(features) == model.inspect()["features"]


def test_a_model_survives_saving_and_pickling(model: misfit.Model) -> None:
    model.save(Path("copy.misfit"))
    assert Path("copy.misfit").read_bytes() == Path("m.misfit").read_bytes()
    assert pickle.loads(pickle.dumps(model)) == model
    assert set(repr(model).split()) <= set(run("inspect m.misfit").stdout.split())
    with pytest.raises(misfit.MisfitError, match="would be lost"):
        model.save("normal.csv")


def test_the_commands_warnings_are_warnings_of_the_calling_line() -> None:
    NORMAL[:1500].assign(y=0.0).to_csv("short.csv", index=False)
    expected = run(f"train short.csv {FLAGS} -o m.misfit").stderr.splitlines()
    with pytest.warns(misfit.MisfitWarning) as caught:
        train("short.csv", rate=200, window=64)
    assert [f"warning: {warning.message}" for warning in caught] == expected
    assert {warning.filename for warning in caught} == {__file__}


def test_errors_are_exceptions(model: misfit.Model) -> None:
    with pytest.raises(FileNotFoundError, match=r"gone\.csv"):
        train("gone.csv")
    with pytest.raises(TypeError, match="'windw'.* window,"):
        train(NORMAL, windw=64)
    with pytest.raises(misfit.MisfitError, match="--rate.* above zero"):
        train(NORMAL, rate=-1)
    with pytest.raises(misfit.MisfitError, match=r"normal\.csv"):
        misfit.load("normal.csv")
    with pytest.raises(misfit.MisfitError, match="zé"):
        model.score(MIXED[["-x", "y"]])
    for useless in [[], np.zeros((0, 3)), np.zeros((9, 9, 9)), np.ones(99) * 1j, [["a"]], NORMAL[:0]]:
        with pytest.raises(misfit.MisfitError):
            train(useless)


def test_long_work_lets_other_threads_run_and_stops_on_ctrl_c() -> None:
    # A program that was started in the background ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread runs only if training has let go of the GIL.
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        train(NORMAL, window=64, features="raw", kind="ae", layers=[128, 8], epochs=10**6)

    def is_idle() -> bool:
        before = time.process_time()
        time.sleep(0.5)
        return time.process_time() - before < 0.01

    assert any(is_idle() for _ in range(600)), "the work goes on"


def test_the_wheel_carries_the_command_with_its_libraries(model: misfit.Model) -> None:
    scoring = "score m.misfit mixed.csv"
    assert run(scoring, INSTALLED).stdout == run(scoring).stdout
    run("export m.misfit --c out --target cortex-m4f", INSTALLED)
    assert Path("out/libmisfit.a").read_bytes().startswith(b"!<arch>")
    assert run("--version", INSTALLED).stdout.split() == ["misfit", misfit.__version__]
    for arguments, status in [("score m.misfit gone.csv", 1), ("score", 2)]:
        with pytest.raises(subprocess.CalledProcessError) as failure:
            run(arguments, INSTALLED)
        assert failure.value.returncode == status


def test_import_gives_the_commands_model() -> None:
    network = Path(os.environ["MISFIT_FIXTURES"], "import/shapes/upsampled.tflite")
    Path("network.tflite").write_bytes(network.read_bytes())
    summary = run("import network.tflite normal.csv --rate 200 --hop 30 -o m.misfit").stdout
    for source in [network, network.read_bytes()]:
        model = misfit.import_network(source, "normal.csv", rate=200, hop=30)
        assert model == misfit.load("m.misfit")
        assert model.summary == summary.rstrip("\n")

    front_end = misfit.blank(channels=list(NORMAL), rate=200, full_scale=2, features="stats")
    assert "y RMS (dB)" in front_end.features(NORMAL, decibels=True)
    with pytest.raises(misfit.MisfitError, match="the front end gives 12 features"):
        misfit.import_network(network, NORMAL, front_end=front_end)


def test_evaluate_gives_the_commands_figures(model: misfit.Model) -> None:
    expected = json.loads(run("eval m.misfit --normal normal.csv --anomaly mixed.csv --json").stdout)
    assert model.evaluate(normal="normal.csv", anomaly="mixed.csv") == expected
    assert model.evaluate(normal=NORMAL, anomaly=MIXED)["auc"] == expected["auc"]
    labelled = MIXED.assign(truth=[0] * 600 + [1] * 600)
    assert model.evaluate(labelled, label="truth")["auc"] > 0.9
    with pytest.raises(misfit.MisfitError, match="label="):
        model.evaluate(MIXED)


def test_export_writes_the_commands_files(model: misfit.Model) -> None:
    expected = run("export m.misfit --c theirs --target cortex-m4f").stdout.split()
    written = model.export("m", c=Path("ours"), target="cortex-m4f")
    assert [(it.name, it.read_bytes()) for it in written] == [
        (it.name, it.read_bytes()) for it in map(Path, expected)
    ]
    with pytest.warns(misfit.MisfitWarning, match="packed for"):
        model.export("m", c="ours", target="cortex-m55")
