"""Transposes, concatenations and gathers: their values, and how their kernels touch memory."""

import re

import numpy as np
import pytest
from op_checks import OpChecks, array
from program import DTYPES, Program

random = np.random.default_rng(0)


def draw(element, *shape):
    return random.integers(0, 120, shape).astype(DTYPES[element])


def accesses(shunt, program):
    """The widths in bits of the loads and of the stores to global memory."""
    code = shunt.opt(program, "--target=h100", "--emit=asm")
    found = re.findall(r"\b(ld|st)\.global\S*?(?:\.v(\d))?\.[bfsu](\d+)\s", code)
    return [
        sorted(int(count or 1) * int(bits) for op, count, bits in found if op == kind)
        for kind in ("ld", "st")
    ]


@pytest.mark.parametrize(("target", "staged"), [("sm_90", 1), ("gfx942", 1), ("sm_80", 0)])
def test_transposes_of_any_extents(shunt, target, staged):
    checks = OpChecks()
    for element, shape, order in [
        ("f32", (64, 128), (1, 0)),
        ("bf16", (3, 67, 45), (0, 2, 1)),
        ("i8", (700, 3), (1, 0)),
        ("f64", (2, 3, 400), (0, 2, 1)),
        ("f16", (33, 40, 2), (1, 0, 2)),
        ("i1", (30, 2, 50, 3), (2, 1, 0, 3)),
    ]:
        data = draw(element, *shape)
        pin = f"shunt.config = {{items = 8, staged = {staged}}}"
        checks.add(
            "transpose", [data], data.transpose(order), f"permutation = {array(order)}, {pin}"
        )
    checks.run(shunt, f"--target={target}", "--max-blocks=3")


def test_operands_may_lie_in_different_orders(shunt):
    program = Program()
    first, second = program.integers("f32", 50, 2, 40), program.integers("i8", 50, 2, 40)
    turned = program.transpose(first, [2, 1, 0])
    total = program.map("add", turned, program.integers("f32", 40, 2, 50))
    total = program.map("add", total, program.convert(program.transpose(second, [2, 1, 0]), "f32"))
    shunt.check(program.returns(program.map("multiply", total, turned), total))


@pytest.mark.parametrize("element", ["f32", "bf16"])
def test_a_transpose_moves_whole_vectors_through_shared_memory(shunt, element):
    program = Program()
    program.returns(program.transpose(program.integers(element, 4, 512, 1024), [0, 2, 1]))
    (dispatch,) = shunt.dispatches(program, "--target=h100")
    assert dispatch["launches"][0]["shared_bytes"] > 0
    assert [set(widths) for widths in accesses(shunt, program)] == [{128}, {128}]


def test_maps_of_the_same_tensors_share_a_kernel(shunt):
    program = Program()
    gradient, first, second = (program.integers("f32", 40, 40) for _ in range(3))
    scaled = program.map("multiply", gradient, gradient)
    moments = program.map("add", first, scaled), program.map("subtract", second, scaled)
    turned = program.map("add", program.transpose(moments[0], [1, 0]), gradient)
    program.returns(*moments, program.map("negate", first), turned)
    plan = shunt.plan(program, "--target=h100")
    assert len(plan["dispatches"]) == 2  # The last reads another's result out of order.
    shunt.check(program)


def concatenation(checks, pieces, axis):
    checks.add("concatenate", pieces, np.concatenate(pieces, axis), f"dimension = {axis}")
    return checks


def test_pieces_and_pads_of_any_sizes(shunt):
    checks = OpChecks()
    concatenation(checks, [draw("i16", 3, size % 7, 5) for size in range(150)], 1)
    concatenation(checks, [draw("f32", 130, 64) for _ in range(2)], 1)
    concatenation(checks, [draw("bf16", 90, size) for size in (128, 8, 64)], 1)
    data, filler = draw("f32", 100, 120), np.array(7, np.float32)
    edges = f"edge_padding_low = {array([3, 16])}, edge_padding_high = {array([60, 8])}"
    padded = np.pad(data, [(3, 60), (16, 8)], constant_values=7)
    checks.add("pad", [data, filler], padded, f"{edges}, interior_padding = {array([0, 0])}")
    checks.run(shunt, "--max-blocks=7")


@pytest.mark.parametrize("count", [2, 40])
def test_a_concatenation_loads_each_element_once_and_in_vectors(shunt, count):
    pieces = [np.zeros((2048, 256), np.float32) for _ in range(count)]
    loads, stores = accesses(shunt, concatenation(OpChecks(), pieces, 1))
    assert loads == stores == [128] * len(stores)


def test_a_concatenation_may_have_more_pieces_than_a_kernel_has_buffers(shunt):
    checks = concatenation(OpChecks(), [np.zeros(8, np.float32) for _ in range(300)], 0)
    assert len(shunt.dispatches(checks, "--target=h100")) <= 6


def test_an_odd_number_of_elements_still_moves_in_vectors(shunt):
    program = Program()
    shunt.check(program.returns(program.map("negate", program.integers("f32", 777, 555))))
    assert all(128 in widths for widths in accesses(shunt, program))


def test_rows_are_gathered_in_vectors(shunt):
    checks = OpChecks()
    table, rows = np.zeros((100, 512), DTYPES["bf16"]), np.zeros((4096, 1), np.int32)
    numbers = "offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0]"
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}, index_vector_dim = 1>"
    checks.add(
        "gather", [table, rows], table[rows[:, 0]], f"{attributes}, slice_sizes = {array([1, 512])}"
    )
    loads, stores = accesses(shunt, checks)
    assert set(stores) == {128}
    assert loads == [32] * len(stores) + stores


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "gfx942"])
@pytest.mark.parametrize("element", ["f8E4M3FN", "f8E5M2"])
def test_negation_flips_the_sign_of_every_fp8_code(shunt, target, element):
    codes = np.arange(256, dtype=np.uint8)
    program = Program()
    program.returns(program.map("negate", program.argument(element, codes.view(DTYPES[element]))))
    [negated] = shunt.run(program, [program.arguments[0].data], 1, f"--target={target}")
    np.testing.assert_array_equal(negated.view(np.uint8), codes ^ 0x80)
