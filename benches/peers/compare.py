"""Times `har` beside its peers on HAPT, one thread each, and prints the tables of docs/performance.md."""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from measure import HAR, run

# The two sides take turns, so that a machine whose speed drifts slows both alike.
ROUNDS = {"features": 15, "lda": 9, "svm": 3, "forest": 1}

# Set before NumPy loads. A forced BLAS kernel would slow the peer down unfairly.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
for forced in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(forced, None)


def extractors(hapt: str) -> dict[str, float]:
    """Nanoseconds a feature value, each with its own default features, on windows of body acceleration."""
    import kymora
    import numpy as np
    import numpy_sklearn
    import pandas as pd
    import tsfel
    import tsfresh

    bodies = [numpy_sklearn.signals(raw)[0] for raw in numpy_sklearn.read(hapt)[0].values()]
    x = np.stack([body[start : start + 128] for body in bodies for start in range(0, len(body) - 127, 64)])
    long = pd.DataFrame({"id": np.repeat(np.arange(40), 128), "x": x[:40].ravel()})
    plan = tsfel.get_features_by_domain()
    jobs: dict[str, Callable[[], Any]] = {
        "kymora": lambda: kymora.extract_features(x, n_jobs=1),
        "TSFEL": lambda: tsfel.time_series_features_extractor(plan, x[:100].ravel(), 50, 128, verbose=0, n_jobs=None),
        "tsfresh": lambda: tsfresh.extract_features(long, column_id="id", n_jobs=0, disable_progressbar=True),
    }
    warnings.simplefilter("ignore")

    def cost(job: Callable[[], Any]) -> float:
        started = time.process_time()
        values = job().size
        return float(1e9 * (time.process_time() - started) / values)

    return {name: sorted(cost(job) for _ in range(3))[1] for name, job in jobs.items()}


def peer(hapt: str, *models: str) -> Any:
    script = Path(__file__).with_name("numpy_sklearn.py")
    return json.loads(run(sys.executable, script, hapt, "--models", *models).output)


def row(work: str, unit: str, times: list[tuple[float, float]], *cells: str) -> None:
    """Medians over rounds of the peer's time and ours, and of their ratio, with its range."""
    theirs, ours = (f"{median(side):.3g} {unit}" for side in zip(*times, strict=True))
    ratios = [theirs / ours for theirs, ours in times]
    ratio = f"{median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})"
    print(f"| {' | '.join([work, theirs, ours, ratio, *cells])} |", flush=True)


def features(hapt: str) -> float:
    """Prints the row of the 561 features, and gives our microseconds a window."""
    times = []
    for _ in range(ROUNDS["features"]):
        ours = float(run("cargo", "bench", "-q", "--locked", "--bench", "on_recordings", "--", hapt).output)
        found = peer(hapt)
        times.append((1e6 * found["cpu_seconds"]["features"] / found["windows"], 1e6 * ours))
    row("561 features, a window", "µs", times, "", "", "")
    return median(ours for _, ours in times)


def evaluation(hapt: str, model: str) -> None:
    job = [HAR, "eval", "--data", hapt, "--set", "signal.preset=uci", "--set", f"eval.models={model}", "--json"]
    times, speed_ups = [], []
    for _ in range(ROUNDS[model]):
        found = peer(hapt, model)
        one, two = (run(*job, "--threads", threads) for threads in (1, 2))
        times.append((sum(found["cpu_seconds"].values()), one.cpu_s))
        speed_ups.append(one.wall_s / two.wall_s)
    scores = f"{found['macro_f1'][f'{model}/loso']:.4f}, {json.loads(one.output)['results'][1]['macro_f1']:.4f}"
    row(f"`har eval`, {model}", "s", times, scores, f"{median(speed_ups):.2f}", f"{one.peak_mb:.0f} MB")


def main() -> None:
    hapt, models = str(Path(sys.argv[1]).resolve()), sys.argv[2:] or ["lda", "svm", "forest"]
    print("| Work | Peer | har | Ratio | LOSO macro-F1, peer and har | Second thread | Memory |\n" + "|---" * 7 + "|")
    window_us = features(hapt)
    for model in models:
        evaluation(hapt, model)
    ours_ns = 1e3 * window_us / 561
    print(f"\n| Extractor | ns a value | Ratio |\n|---|---|---|\n| har | {ours_ns:.1f} | |")
    for name, value_ns in extractors(hapt).items():
        print(f"| {name} | {value_ns:,.0f} | {value_ns / ours_ns:,.1f} |", flush=True)
    best = run(HAR, "eval", "--data", hapt, "--config", "configs/best.toml", "--threads", 1)
    print(f"\nconfigs/best.toml: {best.cpu_s:.1f} CPU s, {best.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
