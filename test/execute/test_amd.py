"""AMD's targets: each matrix instruction, ocml, and the primitives over 64 lanes."""

import random

import numpy as np
import pytest
import test_numerics
import test_reduce
from conftest import Shunt
from program import Program
from test_gemm import LAYOUTS, add_product, product
from test_gemm_configs import check_first_legal, random_config, random_product
from test_scan import ScanProgram

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]

# The instruction that each pair of operands gets. The right operand is the instruction's A.
INSTRUCTIONS = [
    ("gfx90a", "f16", "f16", "v_mfma_f32_16x16x16f16"),
    ("gfx90a", "bf16", "bf16", "v_mfma_f32_16x16x16bf16_1k"),
    ("gfx90a", "i8", "i8", "v_mfma_i32_16x16x16i8"),
    ("gfx90a", "f8E4M3FNUZ", "f8E4M3FN", "v_mfma_f32_16x16x16f16"),
    ("gfx942", "f32", "bf16", "v_mfma_f32_16x16x4_f32"),
    ("gfx942", "f64", "f64", "v_mfma_f64_16x16x4_f64"),
    ("gfx942", "i8", "i8", "v_mfma_i32_16x16x32_i8"),
    ("gfx942", "ui8", "i8", None),
    ("gfx942", "f8E5M2FNUZ", "f8E4M3FNUZ", "v_mfma_f32_16x16x32_fp8_bf8"),
    ("gfx942", "f8E5M2", "f8E4M3FN", "v_mfma_f32_16x16x16_f16"),
    ("gfx950", "f16", "f16", "v_mfma_f32_16x16x32_f16"),
    ("gfx950", "bf16", "bf16", "v_mfma_f32_16x16x32_bf16"),
    ("gfx950", "i8", "i8", "v_mfma_i32_16x16x64_i8"),
    ("gfx950", "f8E4M3FN", "f8E5M2", "v_mfma_f32_16x16x32_bf8_fp8"),
    ("gfx950", "f8E4M3FNUZ", "f8E4M3FNUZ", "v_mfma_f32_16x16x32_f16"),
    ("gfx1100", "f16", "f16", "v_wmma_f32_16x16x16_f16"),
    ("gfx1100", "bf16", "bf16", "v_wmma_f32_16x16x16_bf16"),
    ("gfx1100", "ui8", "i8", "v_wmma_i32_16x16x16_iu8"),
    ("gfx1100", "f32", "f32", None),
    ("gfx1201", "f8E4M3FNUZ", "f8E5M2", "v_wmma_f32_16x16x16_f16"),
    ("gfx1201", "bf16", "bf16", "v_wmma_f32_16x16x16_bf16"),
    ("gfx1201", "i8", "ui8", "v_wmma_i32_16x16x16_iu8"),
    ("gfx1201", "f8E5M2", "f8E4M3FN", "v_wmma_f32_16x16x16_fp8_bf8"),
]


def matrix_instructions(shunt, source, *flags):
    words = shunt.opt(source, "--route=tiled", "--emit=asm", "--audit", *flags).split()
    return {word for word in words if word.startswith(("v_mfma", "v_wmma"))}


@pytest.mark.parametrize(("target", "lhs", "rhs", "instruction"), INSTRUCTIONS)
def test_each_pair_of_types_gets_its_instruction(shunt, target, lhs, rhs, instruction):
    result = "f64" if lhs == "f64" else "f32" if "f" in lhs else "i32"
    program = product("mk,kn->mn", lhs, rhs, result, m=70, n=48, k=272)
    assert matrix_instructions(shunt, program, f"--target={target}") == {instruction} - {None}
    shunt.check(program, f"--target={target}", "--route=tiled")


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
def test_every_transpose_of_ragged_sizes(shunt, target):
    program = Program()
    products = [
        add_product(program, axes, "f16", "f16", "f16", m=67, n=40, k=45) for axes in LAYOUTS
    ]
    shunt.check_route(program.returns(*products), target, "tiled")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("target", TARGETS)
def test_a_random_legal_config_gives_the_exact_result(shunt, target, seed):
    draw = random.Random(f"{target} {seed}")
    program = random_product(draw)
    alone = {"cluster": 1, "teams": 1}
    check_first_legal(shunt, program, target, lambda: random_config(draw) | alone)


@pytest.mark.parametrize("route", ["tiled", "library"])
@pytest.mark.parametrize(
    ("target", "precision", "flag"),
    [
        ("gfx90a", "HIGHEST", "default"),
        ("gfx90a", "DEFAULT", "strict"),
        ("gfx942", "DEFAULT", "default"),
    ],
)
def test_denormals_count_unless_gfx90a_may_flush_them(shunt, target, precision, flag, route):
    program = Program()
    tiny = program.argument("f16", np.full((32, 32), 2.0**-20))
    program.returns(
        program.dot("mk,kn->mn", tiny, program.integers("f16", 32, 32), "f32", precision)
    )
    flags = (f"--target={target}", f"--route={route}", f"--precision={flag}")
    shunt.check(program, *flags)
    if target == "gfx90a":
        assert matrix_instructions(shunt, program, *flags[::2]) == {"v_mfma_f32_16x16x4f32"}


class OnTarget(Shunt):
    """Runs everything for one target, and audits it too."""

    def __init__(self, folder, target):
        super().__init__(folder)
        self.flag = f"--target={target}"

    def run(self, source, inputs, output_count, *flags):
        self.opt(source, "--audit", self.flag)
        return super().run(source, inputs, output_count, *flags, self.flag)


@pytest.mark.parametrize(("target", "name"), [("gfx942", "f32"), ("gfx1201", "f64")])
def test_math_keeps_to_the_documented_bounds(tmp_path, target, name):
    test_numerics.test_unary_float_ops(OnTarget(tmp_path, target), name)
    test_numerics.test_binary_float_ops(OnTarget(tmp_path, target), name)


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
@pytest.mark.parametrize("name", ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"])
def test_every_fp8_code_keeps_its_own_meaning(shunt, name, target):
    test_numerics.test_float_to_float_rounds_once(shunt, name, target)


@pytest.mark.parametrize(("seed", "target"), [(5, "gfx942"), (6, "gfx1100")])
def test_reductions_of_random_shapes(shunt, seed, target):
    test_reduce.test_random_shapes_axes_and_types(shunt, seed, f"{target} tiled")


@pytest.mark.parametrize(("shape", "axis"), [((30_001,), 0), ((5, 1203), 1), ((333, 44), 0)])
def test_a_scan_keeps_its_order_over_64_lanes(shunt, shape, axis):
    program = ScanProgram()
    scales, shifts = program.odd("i64", *shape), program.integers("i64", *shape)
    program.returns(*program.affine(scales, shifts, axis, ()))
    shunt.check(program, "--target=gfx90a", "--route=tiled")


@pytest.mark.parametrize(("target", "element"), [("gfx1100", "f64"), ("gfx1201", "i64")])
def test_large_products_of_64_bits_need_no_scratch(shunt, target, element):
    matrix = f"tensor<4096x4096x{element}>"
    source = f"""func.func @main(%a: {matrix}, %b: {matrix}) -> {matrix} {{
      %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
          : ({matrix}, {matrix}) -> {matrix}
      return %c : {matrix}
    }}"""
    [gemm] = shunt.gemms(source, f"--target={target}", "--route=tiled", "--audit")
    assert (gemm["route"], gemm["launches"][0]["local_bytes"]) == ("tiled", 0)
