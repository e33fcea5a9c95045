"""Writes data/example: short simulated recordings in the plainest form that `har` reads."""

import math
import random
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "data" / "example"
HEADER = "time (s),acc_x (g),acc_y (g),acc_z (g),gyro_x (rad/s),gyro_y (rad/s),gyro_z (rad/s)"
# Steps a second, bounce in g, and tilt in radians.
ACTIVITIES = {"sitting": (0.3, 0.003, 0.7), "walking": (1.8, 0.3, 0.0), "running": (2.7, 0.8, 0.1)}


def main() -> None:
    noise = random.Random(1)
    for person in (1, 2, 3):
        for label, (cadence, bounce, tilt) in ACTIVITIES.items():
            cadence, tilt, lines = cadence * noise.gauss(1, 0.04), tilt + noise.gauss(0, 0.05), [HEADER]
            for sample in range(400):
                phase = math.tau * cadence * sample / 50
                up, turn = 1 + bounce * math.sin(phase), bounce * math.cos(phase)
                values = (
                    up * math.sin(tilt),
                    turn / 3,
                    up * math.cos(tilt),
                    turn,
                    2 * turn,
                    math.sin(phase / 2) * bounce,
                )
                lines.append(",".join([f"{sample / 50:.2f}", *(f"{v + noise.gauss(0, 0.02):.3f}" for v in values)]))
            path = FOLDER / f"simulated-{person}" / f"{label}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
