"""What the cost model must say, whatever its constants."""

from pathlib import Path

import pytest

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
