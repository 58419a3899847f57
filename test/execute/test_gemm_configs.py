"""Any config that a user can write is refused with a reason, or gives the right result."""

import random

import pytest
from program import Program
from test_gemm_plans import edited

MATRIX_TYPES = [("bf16", "f32"), ("f16", "f16"), ("f32", "f32"), ("i8", "i32")]


def random_product(draw, types=(*MATRIX_TYPES, ("f64", "f64"))):
    element, result = draw.choice(types)
    multiple = draw.choice([1, 16])
    sizes = {axis: multiple * draw.randint(1, 150 // multiple) for axis in "mnk"} | {"b": 2}
    sides = [draw.choice(["b", ""]) + "".join(draw.sample(axes, 2)) for axes in ("mk", "nk")]
    batch = "b" if any("b" in side for side in sides) else ""
    program = Program()
    lhs, rhs = (program.integers(element, *(sizes[axis] for axis in side)) for side in sides)
    axes = sides[0].replace("k", "") + sides[1].replace("k", "").replace("b", "")
    axes = axes if "b" in sides[0] or not batch else "mbn"
    product = program.dot(f"{sides[0]},{sides[1]}->{axes}", lhs, rhs, result)
    order = draw.sample(range(len(axes)), len(axes))
    return program.returns(program.transpose(product, order))


def random_config(draw):
    config = {f"tile_{axis}": 2 ** draw.randint(3, 8) for axis in "mnk"}
    config |= {"warps": 2 ** draw.randint(0, 3), "stages": draw.randint(2, 4)}
    config |= {"band": draw.randint(1, 5), "swap": draw.randint(0, 1)}
    return config | {field: draw.choice([1, 1, 2]) for field in ("split_k", "cluster", "teams")}


def check_first_legal(shunt, program, target, next_config):
    plan = shunt.opt(program, f"--target={target}", "--route=tiled")
    for _ in range(200):
        pinned = edited(plan, **next_config())
        done = shunt.call("shunt-opt", pinned)
        if done.returncode == 0:
            shunt.check(program, source=pinned)
            return
        assert done.returncode == 1
        assert "is not legal on" in done.stderr
    pytest.fail("no config was legal")


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("target", ["sm_80", "sm_90"])
def test_a_random_legal_config_gives_the_exact_result(shunt, target, seed):
    draw = random.Random(f"{target} {seed}")
    program = random_product(draw)
    check_first_legal(shunt, program, target, lambda: random_config(draw) | {"compute_units": 2})
