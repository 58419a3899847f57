"""Fits the constants of lib/policy/cost/fitted.h to the times that choices.py left in a folder.

    choices.py --seed 1 FOLDER     on an H100
    fit.py FOLDER --write          anywhere; then build again

It minimises the error of the times' logarithms, and weighs most a problem's best candidates: their
times are what plans show, and their differences make the choice.
"""

import argparse
import re
import subprocess
from pathlib import Path

import numpy as np
from choices import TOOLS, stopwatch_us

HEADER = Path(__file__).parents[2] / "lib/policy/cost/fitted.h"
ROW = re.compile(r"(X\((\w+), +)([\d.]+)\)")
TIME_WEIGHT, RANKING_WEIGHT = 4, 6
OUTLIER = 0.1  # Errors past this count less than their squares.
PRIOR_WEIGHT = 1  # Holds a constant that the times say little about where it was.
LONGEST_STEP = 0.25  # The model has kinks, so slopes do not hold far.


def equations(keys, measured, predicted, slopes):
    """Rows of `slopes @ step = errors`, for a step in the constants' logarithms."""
    errors = np.log(measured / predicted)
    left, right = [], []
    for key in np.unique(keys):
        (rows,) = np.nonzero(keys == key)
        best = rows[measured[rows].argmin()]
        nearness = np.maximum(measured[best] / measured, predicted[best] / predicted)[rows]
        nearness = np.minimum(nearness, 1)
        weights = 1 + TIME_WEIGHT * nearness**8
        left.append(slopes[rows] * weights[:, None])
        right.append(errors[rows] * weights)
        weights = RANKING_WEIGHT * nearness**4
        left.append((slopes[rows] - slopes[best]) * weights[:, None])
        right.append((errors[rows] - errors[best]) * weights)
    return np.concatenate(left), np.concatenate(right)


def fit(start, evaluate, rounds):
    """Gauss-Newton with Huber's weights. Returns the best constants that it met."""
    moved, met = np.zeros(len(start)), []
    for _ in range(rounds):
        left, right = equations(*evaluate(start * np.exp(moved)))
        weights = np.sqrt(OUTLIER / np.maximum(np.abs(right), OUTLIER))
        met.append((np.sum((weights * right) ** 2), start * np.exp(moved)))
        print(f"loss {met[-1][0]:.3f}", flush=True)
        left = np.concatenate([left * weights[:, None], PRIOR_WEIGHT * np.eye(len(start))])
        right = np.concatenate([right * weights, -PRIOR_WEIGHT * moved])
        moved += np.clip(np.linalg.lstsq(left, right)[0], -LONGEST_STEP, LONGEST_STEP)
    return min(met, key=lambda each: each[0])[1]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--target", default="h100")
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--stopwatch-us", type=float, help="needed once the records are stale")
    parser.add_argument("--only", default="", help="a regular expression; other constants stay")
    parser.add_argument("--write", action="store_true", help="put the values in the header")
    options = parser.parse_args()

    header, folder = HEADER.read_text(), options.folder
    start = {name: float(value) for _, name, value in ROW.findall(header)}
    is_free = np.array([bool(re.search(options.only, name)) for name in start])
    overhead_us = options.stopwatch_us or stopwatch_us(folder, options.target)

    def evaluate(values):
        command = [TOOLS.parent / "test/bench/cost-slopes", options.target, folder / "times.tuning"]
        command += [f"{name}={value}" for name, value in zip(start, values, strict=True)]
        command += sorted(folder.glob("*.mlir"))
        text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        cells = np.array([line.split() for line in text.splitlines()])
        numbers = cells[:, 1:].astype(float)
        predicted = numbers[:, 1] + overhead_us
        slopes = numbers[:, 2:] * is_free * (numbers[:, 1] / predicted)[:, None]
        return cells[:, 0], numbers[:, 0], predicted, slopes

    values = fit(np.array(list(start.values())), evaluate, options.rounds)
    fitted = {name: f"{value:.4f}"[:6] for name, value in zip(start, values, strict=True)}
    for name, value in fitted.items():
        print(f"{name:24}{start[name]:8g} -> {value}")
    if options.write:
        HEADER.write_text(ROW.sub(lambda row: f"{row[1]}{fitted[row[2]]})", header))


if __name__ == "__main__":
    main()
