"""Every kernel family with its grid capped to 1 and 3 blocks, so that each block takes many items.

Sizes are ragged, so that items with masked parts come up all along the way, and padding leaves
rows with nothing to read at the head, in the middle and at the tail. Shared memory that one item
leaves to the next too early shows as a wrong result, since the emulator's warps run far apart.
"""

import numpy as np
import pytest
from op_checks import OpChecks, array
from program import Program, Value, tensor_type
from test_gemm_plans import edited

TARGETS = ["sm_80", "gfx942"]

pytestmark = pytest.mark.parametrize("blocks", [1, 3])


def assert_capped(shunt, source, kind, route, blocks, *flags):
    """The family is the one that was meant, and its work takes more blocks than it is left."""

    def grids(*more):
        plan = shunt.dispatches(source, *flags, *more)
        assert {each["route"] for each in plan if each["kind"] == kind} == {route}
        return [launch["grid"][0] for each in plan for launch in each["launches"]]

    assert max(grids()) > blocks
    assert max(grids(f"--max-blocks={blocks}")) <= blocks


def check(shunt, program, kind, route, blocks, target):
    flags = (f"--target={target}", f"--route={route}")
    assert_capped(shunt, program, kind, route, blocks, *flags)
    flags += (f"--max-blocks={blocks}",)
    if isinstance(program, OpChecks):
        program.run(shunt, *flags)
    else:
        shunt.check(program, *flags)


def with_empty_rows(program, value, gap):
    """`gap` rows of zeros stand before, between and after the two halves of a matrix."""
    rows, columns = value.data.shape
    halves, zero = program.reshape(value, 2, rows // 2, columns), program.constant(value.element, 0)
    data = np.pad(halves.data, [(0, 0), (gap, gap), (0, 0)])
    padded = Value(f"%{len(program.lines)}", value.element, data)
    program.lines.append(
        f"{padded.name} = stablehlo.pad {halves.name}, {zero.name}, low = [0, {gap}, 0],"
        f" high = [0, {gap}, 0], interior = [0, 0, 0]"
        f" : ({halves.type}, {zero.type}) -> {padded.type}"
    )
    return program.reshape(padded, rows + 4 * gap, columns)


@pytest.mark.parametrize("route", ["tiled", "loop"])
@pytest.mark.parametrize("target", TARGETS)
def test_maps(shunt, target, route, blocks):
    program = Program()
    rows = with_empty_rows(program, program.integers("i32", 22, 515), 9)
    turned = program.transpose(program.integers("i32", 515, 58), [1, 0])
    program.returns(program.map("add", rows, turned))
    check(shunt, program, "map", route, blocks, target)


@pytest.mark.parametrize("target", TARGETS)
def test_gemm_by_the_loop_route(shunt, target, blocks):
    program = Program()
    lhs = with_empty_rows(program, program.integers("f16", 10, 9), 8)
    program.returns(program.dot("mk,kn->mn", lhs, program.integers("f16", 9, 37), "f32"))
    check(shunt, program, "gemm", "loop", blocks, target)


# Five rows of tiles leave one block of a cluster wholly outside, once in each column and batch.
@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize(
    ("target", "config"),
    [
        ("sm_80", {}),
        ("sm_80", {"split_k": 2}),
        ("sm_90", {}),
        ("sm_90", {"cluster": 2}),
        ("sm_90", {"teams": 2}),
        ("gfx942", {}),
        ("gfx1100", {}),
    ],
)
def test_tiled_gemm(shunt, target, config, padded, blocks):
    program = Program()
    if padded:
        lhs = with_empty_rows(program, program.integers("f16", 20, 104), 70)
    else:
        lhs = program.integers("f16", 300, 104)
    product = program.dot("mk,nk->mn", lhs, program.integers("f16", 136, 104), "f32")
    program.returns(program.map("add", product, program.integers("f32", 136)))
    fields = {"tile_m": 64, "tile_n": 64, "tile_k": 32, "warps": 4, "stages": 3, "swap": 0}
    fields |= {"split_k": 1, "cluster": 1, "teams": 1, "copy_lhs": 0, "copy_rhs": 0} | config
    plan = edited(shunt.opt(program, f"--target={target}", "--route=tiled"), **fields)
    if fields["cluster"] > blocks:
        refused = shunt.call("shunt-opt", plan, f"--max-blocks={blocks}")
        assert "a cluster of 2 blocks is more than max-blocks allows" in refused.stderr
        return
    assert_capped(shunt, plan, "gemm", "tiled", blocks)
    shunt.check(program, f"--max-blocks={blocks}", source=plan)


def rows_of(shape):
    """Random, but for a run of equal items at the head, in the middle and at the tail."""
    data = np.random.default_rng(0).integers(-(2**31), 2**31, shape).astype(np.int32)
    flat = data.reshape(-1)
    for start in (0, flat.size * 9 // 20, flat.size * 9 // 10):
        flat[start : start + flat.size // 10 + 1] = 0
    return data


def scalar_region(line, result, element="i32"):
    scalar = tensor_type((), element)
    return f"^bb0(%a: {scalar}, %b: {scalar}):\n%r = {line}\nstablehlo.return %r : {result}"


# Short rows that share a block, rows of a block each, rows over many blocks, and columns.
SHAPES = [((3001, 7), 1), ((23, 2051), 1), ((400001,), 0), ((301, 517), 0)]
ADD = scalar_region("stablehlo.add %a, %b : tensor<i32>", "tensor<i32>")
LESS = scalar_region(
    "stablehlo.compare LT, %a, %b : (tensor<i32>, tensor<i32>) -> tensor<i1>", "tensor<i1>"
)


def add_reduce(checks, data, axis):
    want = data.sum(axis, dtype=np.int32)
    checks.add("reduce", [data, np.array(0, np.int32)], want, f"dimensions = {array([axis])}", ADD)


def add_scan(checks, data, axis):
    body = '^bb0(%a: i32, %b: i32):\n%r = arith.addi %a, %b : i32\n"shunt.yield"(%r) : (i32) -> ()'
    want = data.cumsum(axis, dtype=np.int32)
    checks.add("shunt.scan", [data, np.array(0, np.int32)], want, f"dimension = {axis}", body)


def add_sort(checks, data, axis):
    checks.add("sort", [data], np.sort(data, axis), f"dimension = {axis}", LESS)


FAMILIES = {"reduce": add_reduce, "scan": add_scan, "sort": add_sort}


@pytest.mark.parametrize(("shape", "axis"), SHAPES)
@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
@pytest.mark.parametrize("kind", FAMILIES)
def test_tiled_reductions_scans_and_sorts(shunt, kind, target, shape, axis, blocks):
    checks = OpChecks()
    FAMILIES[kind](checks, rows_of(shape), axis)
    check(shunt, checks, kind, "tiled", blocks, target)


@pytest.mark.parametrize("kind", FAMILIES)
def test_reductions_scans_and_sorts_by_the_loop_route(shunt, kind, blocks):
    checks = OpChecks()
    FAMILIES[kind](checks, rows_of((1001, 7)), 1)
    check(shunt, checks, kind, "loop", blocks, "sm_80")
