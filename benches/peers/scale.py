"""Measures time and memory on a simulated week of signal and on ten copies of HAPT. Needs 8 GB of disk."""

import math
import random
import sys
import tempfile
import zipfile
from pathlib import Path

from measure import HAR, median_of, run

WEEK_S = 7 * 24 * 3600


def write_week(path: Path) -> None:
    """Six channels at 100 Hz. Written a second at a time, since a child's peak memory starts from this process's."""
    noise = random.Random(1)

    def line(sample: int) -> str:
        values = (0.3 * math.sin(sample / 8 + channel) + noise.gauss(channel == 2, 0.05) for channel in range(6))
        return f"@.{sample:02},{','.join(f'{value:.3f}' for value in values)}\n"

    seconds = ["".join(map(line, range(100))) for _ in range(61)]
    with path.open("w") as file:
        file.write("time (s),acc_x (g),acc_y (g),acc_z (g),gyro_x (rad/s),gyro_y (rad/s),gyro_z (rad/s)\n")
        file.writelines(seconds[second % 61].replace("@", str(second)) for second in range(WEEK_S))


def link_copies(raw: Path, folder: Path, copies: int) -> None:
    folder.mkdir()
    labels = [list(map(int, line.split())) for line in (raw / "labels.txt").read_text().splitlines()]
    shifted = [(row, [row[0] + 61 * copy, row[1] + 30 * copy, *row[2:]]) for copy in range(copies) for row in labels]
    (folder / "labels.txt").write_text("".join(" ".join(map(str, new)) + "\n" for _, new in shifted))
    for old, new in {tuple(f"_exp{row[0]:02}_user{row[1]:02}.txt" for row in pair) for pair in shifted}:
        for sensor in ("acc", "gyro"):
            (folder / f"{sensor}{new}").hardlink_to(raw / f"{sensor}{old}")


def show(name: str, *arguments: object, repeats: int = 1) -> None:
    cost = median_of(repeats, HAR, "--quiet", *arguments)
    print(f"| {name} | {cost.cpu_s:.1f} s | {cost.peak_mb:.0f} MB |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        week, model, parquet = folder / "week.csv", folder / "model", folder / "out.parquet"
        print("| Work | CPU time | Peak memory |\n|---|---|---|")
        write_week(week)
        run(HAR, "--quiet", "train", "--out", model, "--set", "windows.overlap=0.9")
        show("A week to Parquet", "features", "--data", week, "--out", parquet)
        parquet.unlink()
        # Their bytes are thrown away: they would take 5 and 10 GB.
        for name, overlap in [("null.csv", 0.5), ("null.parquet", 0.9)]:
            (folder / name).symlink_to("/dev/null")
            arguments = ["features", "--data", week, "--out", folder / name, "--set", f"windows.overlap={overlap}"]
            show(f"A week to {name.split('.')[1]}, overlap {overlap}", *arguments)
        smoothed = ["--set", "eval.smoothing=offline", "--out", parquet]
        show("A week predicted, overlap 0.9, smoothed offline", "predict", "--model", model, week, *smoothed)
        zipfile.ZipFile(sys.argv[1]).extractall(folder / "hapt")
        for copies in (1, 10):
            link_copies(folder / "hapt/RawData", folder / str(copies), copies)
            arguments = ["features", "--data", folder / str(copies), "--out", folder / "null.parquet"]
            show(f"HAPT x {copies}: reading and features", *arguments, repeats=3)
        for name in ("lda", "forest"):
            settings = ["--set", f"eval.models={name}", "--set", "eval.splits=grouped"]
            show(f"HAPT x 10: grouped, {name}", "eval", "--data", folder / "10", *settings)


if __name__ == "__main__":
    main()
