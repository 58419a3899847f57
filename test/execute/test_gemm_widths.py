"""Tiles whose columns are no power of two."""

import random

import pytest
from program import Program
from test_gemm_configs import MATRIX_TYPES, check_first_legal, random_config, random_product
from test_gemm_plans import edited
from test_gemm_variants import gated, run_pinned

PLAIN = {"tile_m": 128, "tile_k": 64, "warps": 8, "teams": 1, "stages": 2, "swap": 0, "band": 2}
PLAIN |= {"cluster": 1, "split_k": 1, "tail": 0, "copy_lhs": 0, "copy_rhs": 0, "compute_units": 2}


def biased(m, n, k, axes="mk,nk->mn", result="bf16"):
    program = Program()
    rhs = program.integers("bf16", *((n, k) if "nk" in axes else (k, n)))
    product = program.dot(axes, program.integers("bf16", m, k), rhs, "f32")
    return program.returns(
        program.convert(program.map("add", product, program.integers("f32", n)), result)
    )


@pytest.mark.parametrize(
    ("program", "fields"),
    [
        (biased(200, 392, 136), {"tile_n": 176, "warps": 4, "teams": 2}),
        (biased(200, 392, 136, "mk,kn->mn"), {"tile_n": 176, "cluster": 2}),
        (biased(264, 424, 72, result="f32"), {"tile_m": 256, "tile_n": 208}),
        (biased(130, 391, 136), {"tile_n": 144}),  # Threads store.
        (biased(130, 200, 131), {"tile_n": 80}),  # Threads fetch.
        (biased(130, 200, 264), {"tile_n": 48, "tile_k": 128, "cluster": 2}),
        (biased(130, 400, 392), {"tile_n": 96, "split_k": 3, "tail": 3}),
        (biased(200, 136, 392), {"tile_m": 80, "tile_n": 128, "swap": 1, "split_k": 2, "tail": 2}),
        (gated(130, 264, 136), {"tile_n": 112}),
        (gated(130, 264, 136, "mk,kn->mn"), {"tile_n": 96}),
        (gated(130, 264, 131), {"tile_n": 48}),
    ],
)
def test_a_trimmed_tile_gives_the_exact_result(shunt, program, fields):
    run_pinned(shunt, program, "sm_90", **PLAIN | fields)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_width_gives_the_exact_result(shunt, seed):
    draw = random.Random(seed)

    def trimmed():
        config = random_config(draw) | {"compute_units": 2}
        return config | {"tile_m" if config["swap"] else "tile_n": 16 * draw.randrange(3, 14, 2)}

    check_first_legal(shunt, random_product(draw, MATRIX_TYPES), "sm_90", trimmed)


@pytest.mark.parametrize(
    ("target", "fields", "cause"),
    [
        ("sm_80", {"tile_n": 96}, "powers of two, but for the columns of wgmma"),
        ("sm_90", {"tile_m": 192, "tile_n": 64}, "powers of two, but for the columns of wgmma"),
        ("sm_90", {"tile_n": 64, "tile_k": 48}, "powers of two, but for the columns of wgmma"),
        ("sm_90", {"tile_n": 104}, "the columns must be a multiple of 16"),
        ("sm_90", {"tile_n": 224, "warps": 4}, "224 registers a thread; 208 is the most"),
    ],
)
def test_other_widths_are_refused(shunt, target, fields, cause):
    plan = shunt.opt(biased(256, 256, 256), f"--target={target}", "--route=tiled")
    done = shunt.call("shunt-opt", edited(plan, **PLAIN | fields))
    assert done.returncode == 1
    assert cause in done.stderr
