"""Runs seeded random programs through Shunt, and compares with JAX on the CPU or the loop route.

    differential.py --seeds 0 1000                       a route and a target for each, in rotation
    differential.py --seeds 7 8 --all                    each route on each target
    differential.py --seeds 0 1000 --device cuda --all   each route on this machine's GPU

A program that fails is shrunk, and saved with its inputs and both results.
"""

import argparse
import itertools
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

# Without the first three, XLA's CPU back end drops NaNs in its fused reductions and skips
# roundings. The rest shorten its time to compile.
os.environ["XLA_FLAGS"] = (
    "--xla_cpu_experimental_ynn_fusion_type= --xla_cpu_enable_fast_min_max=false "
    "--xla_allow_excess_precision=false --xla_backend_optimization_level=0 "
    "--xla_cpu_parallel_codegen_split_count=1"
)
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_ENABLE_X64"] = "1"
import jax
import numpy as np
from generate import generate
from graph import Program

TOOLS = Path(os.environ.get("SHUNT_BIN", Path(__file__).parents[2] / "build/bin")).resolve()
ROUTES = ["tiled", "auto", "tiled", "library", "tiled", "auto", "loop"]
TARGETS = ["sm_90", "sm_80", "gfx942", "gfx1100", "sm_120", "sm_70", "sm_75", "sm_90", "sm_86"]
TARGETS += ["sm_89", "sm_100", "sm_103", "gfx90a", "gfx950", "gfx1201"]


class RunError(Exception):
    pass


def run_shunt(program, text, flags, folder):
    (folder / "program.mlir").write_text(text)
    for index, data in enumerate(program.inputs):
        np.save(folder / f"in{index}.npy", data)
    files = [f"--input=in{index}.npy" for index in range(len(program.arguments))]
    files += [f"--output=out{index}.npy" for index in range(len(program.results))]
    command = [TOOLS / "shunt-run", "program.mlir", *files, *flags]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    except subprocess.TimeoutExpired as error:
        raise RunError("it hangs") from error
    if done.returncode:
        raise RunError(f"exit {done.returncode}: {done.stderr.strip()}")
    outputs = (np.load(folder / f"out{index}.npy") for index in range(len(program.results)))
    return [data.view(value.dtype) for data, value in zip(outputs, program.results, strict=True)]


def difference(value, got, want):
    """Where two results of `value` disagree, or None."""
    if got.shape != want.shape:
        return f"has the shape {got.shape}, not {want.shape}"
    same = got == want
    if value.is_float:
        got, want = got.astype(np.float64), want.astype(np.float64)
        with np.errstate(invalid="ignore"):
            same = same | (np.abs(got - want) <= value.error)
        if value.signed:
            same &= np.signbit(got) == np.signbit(want)
        same = same | (np.isnan(got) & np.isnan(want))
    if same.all():
        return None
    at = tuple(np.argwhere(~same)[0].tolist())
    return f"is {got[at]} at {at}, not {want[at]}; {np.sum(~same)} of {same.size} differ"


@dataclass
class Comparison:
    against: str
    device: str
    folder: Path

    def expected(self, program, text):
        if self.against == "jax":
            return program.evaluate()
        return run_shunt(program, text, [f"--device={self.device}", "--route=loop"], self.folder)

    def first_fault(self, program, ways):
        """The first way that fails, and how."""
        text, flags = program.text(), ["--route=loop"]
        try:
            expected = self.expected(program, text)
            for flags in ways:
                results = run_shunt(program, text, [f"--device={self.device}", *flags], self.folder)
                for index, each in enumerate(zip(program.results, results, expected, strict=True)):
                    if why := difference(*each):
                        np.save(self.folder / f"expected{index}.npy", expected[index])
                        return flags, f"result {index} {why}"
        except RunError as error:
            return flags, str(error)
        return None


def smaller(program):
    """Programs with fewer results, with an earlier one, or with an argument in place of a step."""
    results, given = program.results, program.given
    for index, result in enumerate(results):
        others = results[:index] + results[index + 1 :]
        if others:
            yield Program(others, given)
        yield from (Program([*others, v], given) for v in result.operands if v in program.steps)
    for step in reversed(program.steps):
        if step not in results:
            yield Program(results, given | {step: Program([step], given).evaluate()[0]})


def shrink(program, fails):
    while less := next(filter(fails, smaller(program)), None):
        program = less
    return program


def ways_for(seed, options):
    targets = [[f"--target={name}"] for name in TARGETS] if options.device == "emulator" else [[]]
    routes = [route for route in ROUTES if route != options.against]
    if options.all:
        ways = itertools.product(targets, routes)
        return list({(*target, f"--route={route}"): None for target, route in ways})
    capped = ["--max-blocks=2"] if seed % 11 == 0 else []
    route = routes[seed // len(targets) % len(routes)]
    return [(*targets[seed % len(targets)], f"--route={route}", *capped)]


def check(options, seed):
    """What is wrong with the seed's program, or None."""
    if seed % 64 == 0:
        jax.clear_caches()
    program = generate(seed)
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(options.against, options.device, Path(scratch))
        if not (fault := comparison.first_fault(program, ways_for(seed, options))):
            return None
        flags = fault[0]
        program = shrink(program, lambda each: comparison.first_fault(each, [flags]))
    comparison.folder = options.keep / str(seed)
    comparison.folder.mkdir(parents=True, exist_ok=True)
    _, why = comparison.first_fault(program, [flags]) or (flags, f"only once: {fault[1]}")
    return f"{comparison.folder}/program.mlir {' '.join(flags)}: {why}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 200], metavar=("FIRST", "END"))
    parser.add_argument("--against", choices=["jax", "loop"], default="jax")
    parser.add_argument("--device", choices=["emulator", "cuda", "hip"], default="emulator")
    parser.add_argument("--all", action="store_true", help="each route and target for each program")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", type=Path, default=Path("build/differential"), metavar="FOLDER")
    options = parser.parse_args()

    seeds, failures = range(*options.seeds), 0
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        for fault in filter(None, pool.map(partial(check, options), seeds, chunksize=4)):
            failures += 1
            print(fault, flush=True)
    print(f"{len(seeds) - failures} of {len(seeds)} programs agree with {options.against}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
