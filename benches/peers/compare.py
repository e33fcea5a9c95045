"""Times `har` beside its peers on HAPT, one thread each, and prints the tables of docs/performance.md."""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measure import HAR, median_of, run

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


def main() -> None:
    hapt, models = str(Path(sys.argv[1]).resolve()), sys.argv[2:] or ["lda", "svm", "forest"]
    bench = ["cargo", "bench", "-q", "--locked", "--bench", "on_recordings", "--", hapt]
    window_us = 1e6 * sorted(float(run(*bench).output) for _ in range(5))[2]
    peer_script = Path(__file__).with_name("numpy_sklearn.py")
    peer = json.loads(run(sys.executable, peer_script, hapt, "--models", *models).output)
    cpu, peer_us = peer["cpu_seconds"], 1e6 * peer["cpu_seconds"]["features"] / peer["windows"]
    print("| Work | Peer | har | Ratio | LOSO macro-F1, peer and har | har's memory |\n|---|---|---|---|---|---|")
    print(f"| 561 features, a window | {peer_us:.0f} µs | {window_us:.1f} µs | {peer_us / window_us:.1f} | | |")
    job = [HAR, "eval", "--data", hapt, "--set", "signal.preset=uci", "--json"]
    threads = []
    for model in models:
        repeats = {"lda": 9, "svm": 3, "forest": 1}[model]
        one, two = (median_of(repeats, *job, "--set", f"eval.models={model}", "--threads", n) for n in (1, 2))
        theirs = cpu["read"] + cpu["filter"] + cpu["features"] + cpu[model]
        scores = f"{peer['macro_f1'][f'{model}/loso']:.4f}, {json.loads(one.output)['results'][1]['macro_f1']:.4f}"
        cells = [f"{theirs:.1f} s", f"{one.cpu_s:.2f} s", f"{theirs / one.cpu_s:.1f}", scores, f"{one.peak_mb:.0f} MB"]
        print(f"| `har eval`, {model} | {' | '.join(cells)} |", flush=True)
        threads.append(f"{model} {one.wall_s / two.wall_s:.2f}")
    print(f"\nSpeed-up from a second thread, in elapsed time: {', '.join(threads)}")
    ours_ns = 1e3 * window_us / 561
    print(f"\n| Extractor | ns a value | Ratio |\n|---|---|---|\n| har | {ours_ns:.1f} | |")
    for name, value_ns in extractors(hapt).items():
        print(f"| {name} | {value_ns:,.0f} | {value_ns / ours_ns:,.1f} |", flush=True)
    best = run(HAR, "eval", "--data", hapt, "--config", "configs/best.toml", "--threads", 1)
    print(f"\nconfigs/best.toml: {best.cpu_s:.1f} CPU s, {best.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
