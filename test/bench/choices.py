"""How good are the untuned choices? Times every candidate of seeded random problems, and scores.

    choices.py --seed 2 FOLDER             on a GPU: writes the programs and their tuning file
    choices.py --seed 2 FOLDER --score     anywhere: scores this build by that file

A choice's regret is its time over the best candidate's. Use a seed that fit.py has not seen.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

os.environ["JAX_PLATFORMS"] = "cpu"
from problems import F32, lowered, random_problems

TOOLS = Path(os.environ.get("SHUNT_BIN", Path(__file__).parents[2] / "build/bin")).resolve()
MOST_MEAN_REGRET, MOST_REGRET, MOST_MEDIAN_ERROR = 1.05, 1.30, 0.15
EMPTY_KERNEL_US = 1.5  # How long the least kernel keeps an H100 busy.


class Score(NamedTuple):
    kind: str
    regret: float
    errors: list[float]  # Of each candidate's predicted time, relative to its measured time.
    text: str


def dispatches(program, target, *flags):
    command = [TOOLS / "shunt-opt", program, f"--target={target}", "--emit=json", *flags]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)[
        "dispatches"
    ]


def timed(dispatch):
    return [each for each in dispatch["candidates"] if each.get("measured_us")]


def tune(programs, *flags):
    """Checking a candidate on the host takes longer than timing it, so tuners share the GPU."""
    count = max(os.cpu_count() * 3 // 4, 1)
    command = [TOOLS / "shunt-tune", *programs, *flags, "--search=listed", "--budget=0", "--quiet"]
    shards = ([*command, f"--shard={index}/{count}", "--jobs=2"] for index in range(count))
    for tuner in [subprocess.Popen(shard, stdout=sys.stderr) for shard in shards]:
        tuner.wait()


def stopwatch_us(folder, target):
    """What a time between two events holds beside the work, which the model does not predict."""
    (dispatch,) = dispatches(folder / "empty.mlir", target, f"--tuning={folder}/times.tuning")
    if not timed(dispatch):
        sys.exit(f"{folder}/times.tuning has no times for this build's kernels on {target}")
    return min(each["measured_us"] for each in timed(dispatch)) - EMPTY_KERNEL_US


def describe(choice):
    return " ".join([choice["route"], *(f"{k}={v}" for k, v in choice["config"].items() if v)])


def score(program, untuned, tuned, overhead_us):
    candidates = timed(tuned)
    chosen = next((each for each in candidates if describe(each) == describe(untuned)), None)
    text = f"{program.name}: {untuned['kind']} {untuned['problem']}: {describe(untuned)}"
    if not chosen:
        return Score(untuned["kind"], float("inf"), [], f"{text} has no time")
    best = min(candidates, key=lambda each: each["measured_us"])

    def net_us(candidate):
        return max(candidate["measured_us"] - overhead_us, EMPTY_KERNEL_US)

    errors = [abs(c["predicted_us"] / net_us(c) - 1) for c in candidates if c["route"] != "loop"]
    text += f" takes {net_us(chosen):.1f} us, and {describe(best)} {net_us(best):.1f}"
    return Score(untuned["kind"], net_us(chosen) / net_us(best), errors, text)


def print_line(name, scores):
    """Returns whether they meet the targets."""
    regrets = [each.regret for each in scores]
    mean, worst = statistics.geometric_mean(regrets), max(regrets)
    error = statistics.median([error for each in scores for error in each.errors] or [1])
    print(f"{name:12}{len(scores):9}{mean:13.3f}{worst:8.2f}{error:14.1%}")
    return mean <= MOST_MEAN_REGRET and worst <= MOST_REGRET and error < MOST_MEDIAN_ERROR


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--target", default="h100", help="the GPU's product")
    parser.add_argument("--suite", action="store_true", help="add the benchmark's workloads")
    parser.add_argument("--score", action="store_true", help="time nothing")
    options = parser.parse_args()

    folder, target = options.folder, options.target
    folder.mkdir(parents=True, exist_ok=True)
    programs = [folder / "empty.mlir"]
    programs[0].write_text(lowered(lambda x: -x, [((1,), F32)]))
    texts = dict(random_problems(options.seed, options.count))
    if options.suite:
        workloads = sorted(Path(__file__).parent.glob("workloads/*.mlir"))
        texts |= {path.stem: path.read_text() for path in workloads}
    for name, text in texts.items():
        programs.append(folder / f"{name}.mlir")
        programs[-1].write_text(text)
    tuning = f"--tuning={folder}/times.tuning"
    if not options.score:
        tune(programs, tuning, f"--turns={folder}/turns.lock")

    overhead_us, scores = stopwatch_us(folder, target), []
    for program in programs[1:]:
        pairs = zip(dispatches(program, target), dispatches(program, target, tuning), strict=True)
        scores += [score(program, *pair, overhead_us) for pair in pairs]
    for worst in sorted(scores, key=lambda each: -each.regret)[:12]:
        print(f"{worst.regret:.2f}  {worst.text}")
    print(f"\nThe stopwatch adds {overhead_us:.1f} us.")
    print(f"{'kind':12}{'problems':>9}{'mean regret':>13}{'worst':>8}{'median error':>14}")
    for kind in sorted({each.kind for each in scores}):
        print_line(kind, [each for each in scores if each.kind == kind])
    return 0 if print_line("all", scores) else 1


if __name__ == "__main__":
    sys.exit(main())
