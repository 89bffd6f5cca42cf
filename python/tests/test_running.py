"""Copies, threads, processes, signals and the package itself."""

import copy
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import ogive
import pytest
from ogive import _runner

ENDLESS_FIT = """
import numpy as np, ogive, sys, warnings
warnings.showwarning = lambda *_: print("begun", flush=True)
x = np.random.default_rng(0).normal(size=(100, 2))
try:
    ogive.Regressor(preset="paper", steps=10**8, threads=1).fit(x, x[:, 0].clip(0))
except KeyboardInterrupt:
    print(len(ogive.Regressor("gp", threads=1, quiet=True).fit(x, x[:, 0]).predict(x)))
"""


def python(script, **options):
    return subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, **options)


def test_copies_and_threads_predict_identically(regressor, houses, process):
    wanted = regressor.predict(houses)
    for twin in (pickle.loads(pickle.dumps(regressor)), copy.deepcopy(regressor)):
        np.testing.assert_array_equal(twin.predict(houses), wanted)
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(regressor.predict, [houses] * 32)), [wanted] * 32)
    posterior = process.condition([0, 1], [1, 2])
    assert pickle.loads(pickle.dumps(posterior)).predict([0.5]) == posterior.predict([0.5])


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_pools_of_processes_predict_identically(regressor, houses, method):
    wanted = regressor.predict(houses)
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(regressor.predict, (houses,)).get(120), wanted)


def test_other_threads_run_during_a_fit():
    # A task is drawn only inside the extension's call, and the main thread must run before the next one is.
    asked, answered = threading.Event(), threading.Event()

    def tasks():
        asked.set()
        assert answered.wait(60)
        yield np.arange(9), np.arange(9)

    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(ogive.NeuralProcess("cnp", steps=1).train, tasks())
        assert asked.wait(60) and not training.done()
        answered.set()
        assert training.result().info()["model"] == "cnp"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_fit_and_frees_its_threads():
    child = python(ENDLESS_FIT)
    try:
        assert child.stdout.readline() == "begun\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0].split()[-1] == "100"
    finally:
        child.kill()


def test_progress_shows_in_a_notebook_and_is_cleared(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "ipykernel", types.ModuleType("ipykernel"))
    shown, show = threading.Event(), _runner.Runner.show
    monkeypatch.setattr(_runner.Runner, "show", lambda *call: (show(*call), shown.set()))

    def tasks():
        for count in range(1100):
            assert count < 1050 or shown.wait(60)
            yield np.arange(9), np.arange(9)

    ogive.NeuralProcess("cnp", steps=10).train(tasks())
    printed = capsys.readouterr().out
    assert "% " in printed.replace(",", "") and printed.endswith(" \r")


def test_importing_is_light_and_scikit_learn_is_optional():
    script = """
import sys, ogive
print(sorted({"narwhals", "pandas", "sklearn"} & set(sys.modules)))
sys.modules["sklearn"] = None
model = ogive.Regressor("gp", quiet=True).fit([[x] for x in range(9)], range(9))
print(model, model.predict([[4.5]]).round(1))
"""
    assert python(script).communicate()[0] == "[]\nRegressor(model='gp', quiet=True) [4.5]\n"


def test_the_stub_matches_the_extension():
    check = [sys.executable, "-m", "mypy.stubtest", "ogive._core", "--mypy-config-file", "pyproject.toml"]
    found = subprocess.run(check, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert found.returncode == 0, found.stdout


def test_an_unknown_device_lists_the_known_ones():
    with pytest.raises(ValueError, match="cpu, wgpu, cuda"):
        ogive.NeuralProcess(device="tpu").train(prior="rbf", steps=1)
