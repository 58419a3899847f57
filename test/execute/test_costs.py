"""What the cost model must say, whatever its constants."""

from pathlib import Path

import numpy as np
import pytest
from program import Program

WORKLOADS = sorted((Path(__file__).parents[1] / "bench" / "workloads").glob("*.mlir"))


# The last results may stay in a quarter of L2.
@pytest.mark.parametrize(("target", "kept_bytes"), [("h100", 50 * 2**18), ("mi300x", 32 * 2**18)])
def test_no_candidate_is_predicted_to_beat_the_roofline(shunt, target, kept_bytes):
    too_fast, count = [], 0
    for workload in WORKLOADS:
        plan = shunt.plan(workload.read_text(), f"--target={target}")
        for dispatch in plan["dispatches"]:
            roofline = dispatch["roofline"]
            least_us = max(
                (roofline["bytes"] - kept_bytes) / roofline["bytes_per_us"],
                roofline["operations"] / roofline["operations_per_us"],
            )
            legal = [each for each in dispatch["candidates"] if not each["rejected"]]
            count += len(legal)
            too_fast += [
                (workload.stem, least_us, each)
                for each in legal
                if each["predicted_us"] < 0.97 * least_us
            ]
    assert count > 2 * len(WORKLOADS) > 0
    assert not too_fast


def product(element, m, n, k, result):
    return f"""
    func.func @main(%a: tensor<{m}x{k}x{element}>, %b: tensor<{n}x{k}x{element}>)
        -> tensor<{m}x{n}x{result}> {{
      %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
          : (tensor<{m}x{k}x{element}>, tensor<{n}x{k}x{element}>) -> tensor<{m}x{n}x{result}>
      return %0 : tensor<{m}x{n}x{result}>
    }}"""


def maximum_of_rows(rows, length):
    program = Program()
    items = program.argument("f32", np.zeros((rows, length)))
    return program.returns(program.reduce("maximum", items, 1))


def columns_over_their_sums(length, columns):
    program = Program()
    items = program.argument("f32", np.ones((length, columns)))
    return program.returns(program.map("divide", items, program.reduce("add", items, 0)))


# Near each of these, another route was timed at 1.5 times the tiled one or more on an H100.
@pytest.mark.parametrize(
    "program",
    [
        pytest.param(lambda: product("bf16", 125, 125, 125, "bf16"), id="small and unaligned"),
        pytest.param(lambda: product("f32", 384, 128, 20480, "f32"), id="tf32 with a long K"),
        pytest.param(lambda: product("i8", 120, 448, 19000, "i32"), id="bytes with a long K"),
        pytest.param(lambda: maximum_of_rows(160, 50000), id="few long rows"),
        pytest.param(lambda: columns_over_their_sums(128, 100000), id="short columns, read twice"),
    ],
)
def test_the_planner_avoids_the_slow_cases_of_other_routes(shunt, program):
    assert [each["route"] for each in shunt.dispatches(program(), "--target=h100")] == ["tiled"]
