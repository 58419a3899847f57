"""Raw operands, split tails and twin products."""

import numpy as np
import pytest
from program import DTYPES, Program
from test_gemm_plans import edited

NVIDIA = ["sm_80", "sm_90"]


def run_pinned(shunt, program, target, *flags, **fields):
    plan = edited(shunt.opt(program, f"--target={target}", "--route=tiled"), **fields)
    [gemm] = shunt.gemms(plan)
    shunt.check(program, *flags, source=plan)
    return gemm


RAW = {"raw": 1, "swap": 1, "copy_lhs": 0, "copy_rhs": 0, "split_k": 1, "tail": 0, "cluster": 1}
RAW |= {"tile_m": 16, "tile_n": 64, "tile_k": 64, "warps": 4, "teams": 1, "stages": 3}


@pytest.mark.parametrize(
    ("target", "narrow", "wide"),
    [("sm_90", narrow, wide) for narrow in ("i8", "ui8") for wide in ("bf16", "f16")]
    + [("sm_80", "i8", "bf16"), ("sm_90", "f8E4M3FN", "bf16"), ("sm_90", "f8E5M2", "f16")],
)
def test_every_byte_is_widened_exactly_in_registers(shunt, target, narrow, wide):
    program = Program()
    # With one term in each sum, a NaN shows where it was.
    data = np.zeros((256, 16), np.uint8)
    data[np.arange(256), np.arange(256) % 15] = np.arange(256)
    codes = program.argument(narrow, data.view(DTYPES[narrow]))
    ones = program.argument(wide, np.ones((8, 16)))
    program.returns(program.dot("mk,nk->mn", ones, program.convert(codes, wide), "f32"))
    run_pinned(shunt, program, target, **RAW)


@pytest.mark.parametrize("target", NVIDIA)
@pytest.mark.parametrize("axes", ["mk,nk->mn", "mk,kn->mn"])
def test_a_raw_prologue_adds_nothing_past_the_end_of_k(shunt, target, axes):
    program = Program()
    shape = (144, 208) if axes == "mk,nk->mn" else (208, 144)
    powers = program.argument("i8", program.random.choice([-2, -1, 1, 4], shape))
    scales = program.broadcast(program.integers("f16", shape[1]), shape, [1])
    weights = program.map("divide", scales, program.convert(powers, "f16"))
    program.returns(program.dot(axes, program.integers("f16", 21, 208), weights, "f32"))
    run_pinned(shunt, program, target, **RAW | {"compute_units": 1, "split_k": 2})


@pytest.mark.parametrize("target", NVIDIA)
@pytest.mark.parametrize("weights_first", [False, True])
def test_narrow_weights_beside_a_few_rows_come_raw(shunt, target, weights_first):
    program = Program()
    operands = [
        program.integers("bf16", 5, 1024),
        program.convert(program.integers("i8", 600, 1024), "bf16"),
    ]
    program.returns(program.dot("mk,nk->mn", *operands[:: -1 if weights_first else 1], "f32"))
    [gemm] = shunt.gemms(program, f"--target={target}", "--route=tiled")
    assert (gemm["config"].get("raw"), gemm["config"].get("swap")) == (1, int(not weights_first))
    shunt.check(program, f"--target={target}", "--route=tiled")


TAIL = {"tile_m": 64, "tile_n": 64, "tile_k": 32, "warps": 4, "teams": 1, "stages": 2, "swap": 0}
TAIL |= {"cluster": 1, "band": 2, "split_k": 3, "tail": 5, "compute_units": 4}


@pytest.mark.parametrize(
    ("target", "n", "fields"),
    [
        ("sm_90", 136, {}),
        ("sm_90", 131, {"cluster": 2, "teams": 2}),
        ("sm_90", 136, {"swap": 1, "tail": 17}),
        ("sm_80", 131, {}),
        ("gfx942", 136, {}),
    ],
)
def test_a_tail_is_split_and_added_up(shunt, target, n, fields):
    program = Program()
    lhs, rhs = program.integers("bf16", 2, 150, 232), program.integers("bf16", 2, n, 232)
    product = program.dot("bmk,bnk->bmn", lhs, rhs, "f32")
    biased = program.map("add", product, program.integers("f32", n))
    program.returns(product, program.convert(biased, "f16"))
    gemm = run_pinned(shunt, program, target, **TAIL | fields)
    assert len(gemm["launches"]) == 2


def test_a_tail_gives_the_same_bits_on_any_grid(shunt):
    program = Program()
    program.returns(
        program.dot("mk,nk->mn", *(program.normal("f16", 192, 256) for _ in "ab"), "f32")
    )
    plan = edited(shunt.opt(program, "--target=sm_90", "--route=tiled"), **TAIL)
    first, second = (
        shunt.check(
            program, f"--seed={units}", source=edited(plan, compute_units=units), tolerance=1e-5
        )
        for units in (1, 7)
    )
    assert first[0].tobytes() == second[0].tobytes()


def gated(m, n, k, axes="mk,nk->mn", weights="bf16", shared_first=True, keeps_gate=False):
    program = Program()
    shared, products = program.integers("bf16", m, k), []
    for _ in range(2):
        own = program.integers(weights, *((n, k) if axes == "mk,nk->mn" else (k, n)))
        own = own if weights == "bf16" else program.convert(own, "bf16")
        products.append(
            program.dot(axes, *((shared, own) if shared_first else (own, shared)), "f32")
        )
    result = program.map("subtract", program.map("maximum", products[0], 0.0), products[1])
    return program.returns(result, *products[:keeps_gate])


@pytest.mark.parametrize(
    ("target", "route", "program"),
    [
        ("sm_90", "tiled", gated(9, 136, 1096)),
        ("sm_90", "tiled", gated(70, 136, 72, shared_first=False, keeps_gate=True)),
        ("sm_90", "tiled", gated(9, 136, 528, weights="i8")),
        ("sm_80", "tiled", gated(70, 67, 45, "mk,kn->mn")),
        ("gfx942", "tiled", gated(70, 136, 72)),
        ("sm_90", "library", gated(70, 67, 45, keeps_gate=True)),
        ("sm_90", "loop", gated(9, 11, 21)),
    ],
)
def test_two_products_of_one_operand_are_one_dispatch(shunt, target, route, program):
    assert len(shunt.gemms(program, f"--target={target}", f"--route={route}")) == 1
    shunt.check_route(program, target, route)


@pytest.mark.parametrize("axes", ["mk,nk->mn", "mk,kn->mn"])
@pytest.mark.parametrize("fields", [{"tile_n": 128, "warps": 8, "cluster": 2}, {"tile_m": 128}])
def test_twins_side_by_side_are_one_wide_wgmma(shunt, axes, fields):
    program = gated(264, 264, 200, axes)
    fields = TAIL | {"tile_m": 128, "tile_k": 64, "split_k": 2, "tail": 2} | fields
    plan = edited(shunt.opt(program, "--target=sm_90", "--route=tiled"), **fields)
    assert f"m64n{2 * fields['tile_n']}k16" in shunt.opt(plan, "--emit=asm")
    shunt.check(program, source=plan)


def test_products_stay_apart_unless_they_share_an_operand_and_meet_in_place(shunt):
    program = Program()
    first, second, third, fourth = (program.integers("f32", 24, 24) for _ in range(4))

    def dot(lhs, rhs):
        return program.dot("mk,nk->mn", lhs, rhs, "f32", "HIGHEST")

    unshared = program.map("add", dot(first, second), dot(third, fourth))
    crossed = program.map("add", program.transpose(dot(first, third), [1, 0]), dot(first, fourth))
    inner = dot(second, third)
    chained = program.map("add", inner, dot(second, inner))
    early = dot(fourth, first)
    roundabout = program.map("add", early, dot(fourth, dot(early, third)))
    program.returns(unshared, crossed, chained, roundabout)
    assert len(shunt.gemms(program, "--target=sm_90")) == 9
    shunt.check(program, "--target=sm_90")


EDGE = TAIL | {"tile_m": 128, "tile_n": 128, "tile_k": 64, "split_k": 1, "tail": 0, "warps": 8}
EDGE |= {"copy_lhs": 0, "copy_rhs": 0, "raw": 0}


# With a cluster, 264 rows leave its last block without any.
@pytest.mark.parametrize("cluster", [1, 2])
@pytest.mark.parametrize("axes", ["mk,nk->mn", "km,kn->mn"])
@pytest.mark.parametrize(("m", "n"), [(264, 136), (200, 40), (376, 312)])
def test_the_last_tiles_fetch_only_the_rows_that_they_need(shunt, cluster, axes, m, n):
    program = Program()
    shapes = [(side, 136) if axes[0] == "m" else (136, side) for side in (m, n)]
    program.returns(program.dot(axes, *(program.integers("f16", *each) for each in shapes), "f32"))
    run_pinned(shunt, program, "sm_90", **EDGE | {"cluster": cluster})


@pytest.mark.parametrize("k", [1, 3, 65])
@pytest.mark.parametrize("copy_rhs", [0, 1])
@pytest.mark.parametrize("target", NVIDIA)
def test_a_copy_is_padded_along_k_with_zeros(shunt, target, copy_rhs, k):
    program = Program()
    lhs = program.map("exponential", program.argument("f16", np.zeros((70, k))))
    program.returns(program.dot("mk,kn->mn", lhs, program.integers("f16", k, 72), "f32"))
    run_pinned(shunt, program, target, **EDGE | {"copy_lhs": 1, "copy_rhs": copy_rhs})
