"""Checks Shunt's results for a workload, and times it in turns with the peers."""

import functools
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from peers import HERE, PEERS, Entry, torch_peer, xla_peer

# isort: split
import jax
import shunt
import torch
from timing import busy_us, graph_us


class Way(NamedTuple):
    label: str
    source: str
    route: str = "auto"
    launches: str | None = None


def source_of(workload):
    return (HERE / f"workloads/{workload.name}.mlir").read_text()


def random_tensor(shape, dtype):
    values = torch.randn(shape, device="cuda")
    return (values * 20 if dtype.startswith("int") else values).to(getattr(torch, dtype))


def mismatch(results, expected, tolerance):
    for got, want in zip(jax.tree.leaves(results), expected, strict=True):
        if not want.is_floating_point():
            if not torch.equal(got.long(), want.long()):
                return "integers differ"
        elif (
            not (error := (got.double() - want.double()).norm() / want.double().norm()) < tolerance
        ):
            return f"off by {error:.1e}"
    return None


def fault(call, expected, tolerance):
    first, second = (jax.tree.leaves(call()) for _ in range(2))
    repeats = all(map(torch.equal, first, second))
    return mismatch(first, expected, tolerance) or (None if repeats else "a second run differs")


def compile_way(way, inputs):
    start = time.perf_counter()
    try:
        compiled = shunt.compile(way.source, route=way.route, launches=way.launches, device="cuda")
    except shunt.ShuntError as error:
        return Entry(way.label, None, fault=f"refused: {str(error).splitlines()[0]}")
    seconds = time.perf_counter() - start
    return Entry(way.label, functools.partial(compiled, *inputs), seconds, compiled.plan())


class Outcome(NamedTuple):
    peers: list[Entry]
    ours: list[Entry]
    least_bytes: int  # Of the arguments and results.

    def speed(self, entry):
        return min(peer.us for peer in self.peers) / entry.us if self.peers and entry.us else None


def measure(workload, ways, peer_names, rounds=15, graphs=False):
    """The first way compiles alone, so that its time to compile stands."""
    inputs = workload.prepare(*(random_tensor(*argument) for argument in workload.args))
    peers = [entry for name in peer_names if (entry := PEERS[name](workload, inputs))]
    xla = next((entry for entry in peers if entry.label == "xla"), None)
    reference = torch_peer(workload, inputs) or xla or xla_peer(workload, inputs)
    expected = [torch.from_dlpack(array) for array in jax.tree.leaves(reference.call())]
    tolerance = 2e-2 if any(array.itemsize < 4 for array in inputs) else 1e-4

    ours = [compile_way(ways[0], inputs)]
    with ThreadPoolExecutor() as pool:
        ours += pool.map(lambda way: compile_way(way, inputs), ways[1:])
    for entry in ours:
        if entry.call and (why := fault(entry.call, expected, tolerance)):
            entry.fault = f"WRONG: {why}"

    # PyTorch's indices are wider than the program's.
    results = jax.tree.leaves(ours[0].call()) if ours[0].call else expected
    timed = [entry for entry in peers + ours if not entry.fault]
    for entry, us in zip(timed, busy_us([entry.call for entry in timed], rounds), strict=True):
        entry.us = us
    if graphs:  # The other peers run on streams of their own.
        graphed = [ours[0], *(e for e, way in zip(ours, ways, strict=True) if way.launches)]
        timed = [entry for entry in timed if entry in graphed or entry.label == "torch"]
        for entry, us in zip(timed, graph_us([e.call for e in timed], rounds), strict=True):
            entry.graph_us = us
    for entry in peers + ours:
        entry.call = None  # It holds the inputs.
    torch.cuda.empty_cache()
    return Outcome(peers, ours, sum(array.nbytes for array in [*inputs, *results]))
