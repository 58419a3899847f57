"""Reductions against NumPy, on every route and under edited configs."""

import re

import numpy as np
import pytest
from conftest import DEVICE
from op_checks import OpChecks, array
from program import DTYPES, Program, is_float, tensor_type

FIELDS = ("warps", "team", "across", "vector", "loads", "rows", "cluster", "partition")


def pinned(shunt, source, config, *flags):
    """The plan for sm_90, with these values of FIELDS in every reduction."""
    plan = shunt.opt(source, "--target=sm_90", "--route=tiled", *flags)
    fields = ", ".join(f"{name} = {value}" for name, value in zip(FIELDS, config, strict=True))
    plan, count = re.subn(
        r"shunt\.config = \{across[^}]*\}", f"shunt.config = {{{fields}, registers = 0}}", plan
    )
    assert count
    return plan


def region(elements, body):
    """The earlier run is %a0, %a1 and so on, and the later one %b0 and on."""
    arguments = [f"%{side}{i}: tensor<{e}>" for side in "ab" for i, e in enumerate(elements)]
    return f"^bb0({', '.join(arguments)}):\n{body}"


def one_op(op, element):
    scalar = f"tensor<{element}>"
    body = f"%r = stablehlo.{op} %a0, %b0 : {scalar}\nstablehlo.return %r : {scalar}"
    return region([element], body)


def add_reduce(checks, inputs, starts, axes, combiner, want):
    starts = [np.array(start, data.dtype) for start, data in zip(starts, inputs, strict=True)]
    checks.add("reduce", [*inputs, *starts], want, f"dimensions = {array(axes)}", combiner)


UFUNCS = {
    "add": np.add,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}


def add_random_reduce(checks, random):
    """Floats are small integers, so every order gives the same bits."""
    element = random.choice(list(DTYPES))
    ops = ["add", "maximum", "minimum"] if is_float(element) else list(UFUNCS)
    op = random.choice(list(UFUNCS)[2:] if element == "i1" else ops[element.startswith("f8") :])
    rank = random.integers(1, 5)
    shape = random.choice([1, 2, 3, 7, 8, 12, 32, 33, 130, 1000, 4099], rank)
    while shape.prod() > 40_000:
        shape[shape.argmax()] //= 3
    axes = tuple(int(axis) for axis in np.flatnonzero(random.random(rank) < 0.6))
    wide = random.integers(-9, 10, shape) if is_float(element) else random.integers(0, 2**63, shape)
    wide = wide % 50 == 0 if element == "i1" else wide | (op == "multiply")
    data, start = wide.astype(DTYPES[element]), 1 if element != "i1" else op == "and"
    exact = data.astype(np.float64) if is_float(element) else data
    want = UFUNCS[op].reduce(exact, axes, exact.dtype, initial=start).astype(data.dtype)
    add_reduce(checks, [data], [start], axes, one_op(op, element), want)


@pytest.mark.parametrize(
    ("seed", "flags"),
    list(
        enumerate(
            [
                "sm_70 tiled",
                "sm_80 tiled",
                "sm_90 tiled",
                "sm_120 auto",
                "sm_90 loop",
                "sm_90 library",
            ]
        )
    ),
)
def test_random_shapes_axes_and_types(shunt, seed, flags):
    checks, random = OpChecks(), np.random.default_rng(seed)
    for _ in range(10):
        add_random_reduce(checks, random)
    target, route = flags.split()
    checks.run(shunt, f"--target={target}", f"--route={route}")


def test_edges(shunt):
    checks = OpChecks()
    zeros = np.full((3, 700), -0.0, np.float32)
    add_reduce(checks, [zeros], [-0.0], [1], one_op("add", "f32"), zeros[:, 0])
    mixed = zeros.copy()
    mixed[1, 333], mixed[2, 699] = 0.0, np.nan
    want = np.array([-0.0, 0.0, np.nan], np.float32)
    add_reduce(checks, [mixed], [-np.inf], [1], one_op("maximum", "f32"), want)
    empty = np.zeros((4, 0), np.int32)
    add_reduce(checks, [empty], [7], [1], one_op("add", "i32"), np.full(4, 7, np.int32))
    ones = np.ones(30_000, DTYPES["bf16"])
    add_reduce(checks, [ones], [0], [0], one_op("add", "bf16"), np.array(30_000, ones.dtype))
    counts = np.arange(3000, dtype=np.int32)
    add_reduce(checks, [counts], [5], [0], one_op("subtract", "i32"), np.int32(5 - counts.sum()))
    checks.run(shunt, "--route=tiled")


AFFINE = region(
    ["ui32", "ui32"],
    """%scale = stablehlo.multiply %a0, %b0 : tensor<ui32>
    %moved = stablehlo.multiply %a1, %b0 : tensor<ui32>
    %shift = stablehlo.add %moved, %b1 : tensor<ui32>
    stablehlo.return %scale, %shift : tensor<ui32>, tensor<ui32>""",
)


@pytest.mark.parametrize(
    ("axis", "config"),
    [
        (1, None),
        (0, None),
        (1, (2, 64, 0, 4, 2, 1, 2, 0)),
        (1, (2, 8, 0, 2, 3, 2, 1, 250)),
        (0, (4, 16, 1, 2, 2, 1, 1, 100)),
    ],
)
def test_a_combiner_that_does_not_commute_keeps_its_order(shunt, axis, config):
    shape = (6, 1500) if axis else (1500, 6)
    scales, shifts = np.random.default_rng(0).integers(0, 2**32, (2, *shape), np.uint32) | 1
    scale, shift = np.full((2, 6), 3, np.uint32)
    for index in range(1500):
        scale, shift = scale * scales.take(index, axis), shift * scales.take(index, axis)
        shift += shifts.take(index, axis)
    checks = OpChecks()
    add_reduce(checks, [scales, shifts], [3, 3], [axis], AFFINE, (scale, shift))
    checks.run(shunt, "--route=tiled", source=config and pinned(shunt, checks, config))


def arg_program(data, element, axis, direction, index="i32"):
    """As JAX writes it."""
    value, place = f"tensor<{element}>", f"tensor<{index}>"
    kept = np.delete(data.shape, axis)
    whole, places = tensor_type(data.shape, element), tensor_type(data.shape, index)

    def compare(how, left, right, scalar):
        return f"stablehlo.compare {how}, {left}, {right} : ({scalar}, {scalar}) -> tensor<i1>"

    body = f"""%better = {compare(direction, "%a0", "%b0", value)}
      %nan = {compare("NE", "%a0", "%a0", value)}
      %keep = stablehlo.or %better, %nan : tensor<i1>
      %tie = {compare("EQ", "%a0", "%b0", value)}
      %first = {compare("LT", "%a1", "%b1", place)}
      %first_tie = stablehlo.and %tie, %first : tensor<i1>
      %stay = stablehlo.or %keep, %first_tie : tensor<i1>
      %value = stablehlo.select %keep, %a0, %b0 : tensor<i1>, {value}
      %place = stablehlo.select %stay, %a1, %b1 : tensor<i1>, {place}
      stablehlo.return %value, %place : {value}, {place}"""
    result = tensor_type(kept, index)
    return f"""func.func @main(%x: {whole}, %worst: {value}) -> {result} {{
      %iota = stablehlo.iota dim = {axis} : {places}
      %zero = stablehlo.constant dense<0> : {place}
      %r:2 = "stablehlo.reduce"(%x, %iota, %worst, %zero) ({{{region([element, index], body)}}})
        {{dimensions = array<i64: {axis}>}} : ({whole}, {places}, {value}, {place})
        -> ({tensor_type(kept, element)}, {result})
      return %r#1 : {result}
    }}"""


@pytest.mark.parametrize(
    ("element", "direction", "index", "axis", "config"),
    [
        ("bf16", "GT", "i32", 1, None),
        ("f32", "LT", "i64", 1, (1, 8, 0, 4, 2, 1, 1, 64)),
        ("f16", "GT", "i64", 1, (2, 64, 0, 8, 1, 1, 1, 1000)),
        ("f64", "GT", "i32", 0, (2, 16, 1, 2, 2, 1, 1, 96)),
        ("ui8", "GT", "i32", 1, (1, 4, 0, 16, 2, 2, 2, 0)),
        ("i32", "LT", "i32", 0, None),
    ],
)
def test_an_arg_reduction_finds_the_first_winner(shunt, element, direction, index, axis, config):
    dtype = DTYPES[element]
    extremes = (
        (-np.inf, np.inf) if is_float(element) else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    worst, best = extremes if direction == "GT" else extremes[::-1]
    data = np.random.default_rng(1).integers(1, 250, (8, 1003)).astype(dtype)
    data[1] = worst
    data[2, -1] = data[3, 0] = data[4, 700] = data[4, 701] = best
    if is_float(element):
        data[4, [900, 801, 1002]] = np.nan
        data[5], data[5, 300], data[5, 500] = worst, -0.0, 0.0
    data = data if axis else np.ascontiguousarray(data.T)
    source = arg_program(data, element, axis, direction, index)
    source = pinned(shunt, source, config) if config else source
    [got] = shunt.run(source, [data, np.array(worst, dtype)], 1, "--route=tiled")
    find = np.argmax if direction == "GT" else np.argmin
    np.testing.assert_array_equal(got, find(data.astype(np.float64), axis))


def test_a_linalg_argmax_passes_over_nans_as_its_comparison_does(shunt):
    source = """
    func.func @main(%x: tensor<3x900xf32>, %v: tensor<3xf32>, %i: tensor<3xi64>)
        -> (tensor<3xf32>, tensor<3xi64>) {
      %r:2 = linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [
          affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]}
          ins(%x : tensor<3x900xf32>) outs(%v, %i : tensor<3xf32>, tensor<3xi64>) {
      ^bb0(%item: f32, %best: f32, %at: i64):
        %j = linalg.index 1 : index
        %here = arith.index_cast %j : index to i64
        %wins = arith.cmpf ogt, %item, %best : f32
        %value = arith.select %wins, %item, %best : f32
        %place = arith.select %wins, %here, %at : i64
        linalg.yield %value, %place : f32, i64
      } -> (tensor<3xf32>, tensor<3xi64>)
      return %r#0, %r#1 : tensor<3xf32>, tensor<3xi64>
    }"""
    data = np.zeros((3, 900), np.float32)
    data[:, ::7], data[:2, [400, 600]] = np.nan, 5
    starts = [np.array([1, 5, -1], np.float32), np.full(3, -1, np.int64)]
    assert [each["route"] for each in shunt.dispatches(source, "--target=h100")] == ["tiled"]
    values, places = shunt.run(source, [data, *starts], 2, "--route=tiled")
    assert (values.tolist(), places.tolist()) == ([5, 5, 0], [400, -1, 1])


def spread(program, value, like, axis):
    dims = [dim for dim in range(like.data.ndim) if dim != axis]
    return program.broadcast(value, like.data.shape, dims)


def centred(program, value, op, axis):
    centre = program.reduce(op, value, axis)
    if op == "add":
        centre = program.map("divide", centre, value.data.shape[axis])
    return program.map("subtract", value, spread(program, centre, value, axis))


def softmax(program, value, axis):
    powers = program.map("exponential", centred(program, value, "maximum", axis))
    return program.map(
        "divide", powers, spread(program, program.reduce("add", powers, axis), value, axis)
    )


def log_softmax(program, value, axis):
    shifted = centred(program, value, "maximum", axis)
    total = program.reduce("add", program.map("exponential", shifted), axis)
    return program.map("subtract", shifted, spread(program, program.map("log", total), value, axis))


def rms_norm(program, value, axis):
    squares = program.reduce("add", program.map("multiply", value, value), axis)
    scale = program.map("rsqrt", program.map("divide", squares, value.data.shape[axis]))
    scaled = program.map("multiply", value, spread(program, scale, value, axis))
    return program.map("multiply", scaled, program.normal("f32", value.data.shape[-1]))


def layer_norm(program, value, axis):
    return rms_norm(program, centred(program, value, "add", axis), axis)


def normalised(norm, element, shape, axis):
    program = Program()
    data = program.random.normal(30, 3, shape)
    if norm is softmax:  # Masked stretches, longer than a thread's share or a partition.
        np.moveaxis(data, axis, -1)[..., 1, : shape[axis] * 2 // 3] = -np.inf
    value = program.convert(program.argument(element, data), "f32")
    return program.returns(program.convert(norm(program, value, axis), element))


@pytest.mark.parametrize(
    ("norm", "element", "shape", "axis", "flags"),
    [
        (softmax, "bf16", (5, 2048), 1, ["--target=sm_90"]),
        (softmax, "f32", (2, 20_001), 1, ["--target=sm_90"]),
        (softmax, "f32", (3, 50, 24), 1, ["--target=sm_75"]),
        (log_softmax, "f32", (70, 10), 1, ["--target=sm_80"]),
        (rms_norm, "f16", (3, 5, 1001), 2, ["--target=sm_70"]),
        (layer_norm, "bf16", (9, 768), 1, ["--target=sm_120"]),
        (layer_norm, "f32", (9, 70), 1, ["--target=sm_80", "--route=loop"]),
    ],
)
def test_a_norm_is_one_launch(shunt, norm, element, shape, axis, flags):
    program = normalised(norm, element, shape, axis)
    [dispatch] = shunt.dispatches(program, *flags)
    assert len(dispatch["launches"]) == 1
    shunt.check(program, *flags, tolerance=2e-5 if element == "f32" else 8e-3)


@pytest.mark.parametrize("maximum", ["maximumf", "maxnumf"])
def test_an_online_sum_of_exponentials_meets_nans_and_infinities(shunt, maximum):
    """Upstream's decomposition of linalg.softmax takes the maximum that passes over NaNs."""
    source = f"""
    func.func @main(%x: tensor<6x1001xf32>) -> tensor<6xf32> {{
      %least = arith.constant dense<0xff800000> : tensor<6xf32>
      %zeros = arith.constant dense<0.0> : tensor<6xf32>
      %max = linalg.reduce {{arith.{maximum}}} ins(%x : tensor<6x1001xf32>)
          outs(%least : tensor<6xf32>) dimensions = [1]
      %all = linalg.broadcast ins(%max : tensor<6xf32>) outs(%x : tensor<6x1001xf32>)
          dimensions = [1]
      %gaps = arith.subf %x, %all : tensor<6x1001xf32>
      %powers = math.exp %gaps : tensor<6x1001xf32>
      %sum = linalg.reduce {{arith.addf}} ins(%powers : tensor<6x1001xf32>)
          outs(%zeros : tensor<6xf32>) dimensions = [1]
      return %sum : tensor<6xf32>
    }}"""
    data = np.random.default_rng(0).normal(0, 3, (6, 1001)).astype(np.float32)
    data[0], data[1, 700], data[2, 300] = -np.inf, np.nan, np.inf
    data[3, :900], data[3, 900:], data[4, 500:] = -np.inf, np.finfo(np.float32).min, 3e38
    plan = pinned(shunt, source, (1, 32, 0, 4, 2, 1, 1, 400))
    [dispatch] = shunt.dispatches(plan)
    assert len(dispatch["launches"]) == 2
    with np.errstate(invalid="ignore"):
        want = np.exp(data - data.max(1, keepdims=True)).sum(1)
    np.testing.assert_allclose(shunt.run(plan, [data], 1)[0], want, rtol=1e-5)


def test_masks_guards_and_powers_cost_no_further_pass(shunt):
    """As JAX writes softmax(where=), logsumexp and ** 2.0."""
    items, rows, mask = "tensor<7x1001xf32>", "tensor<7xf32>", "tensor<7x1001xi1>"

    def reduce(op, value, start):
        how = f"applies stablehlo.{op} across dimensions = [1] : ({items}, tensor<f32>) -> {rows}"
        return f"stablehlo.reduce({value} init: {start}) {how}"

    def sum_of(value, shift, term):
        return f"""func.func @main(%x: {items}, %mask: {mask}) -> {rows} {{
          %least = stablehlo.constant dense<0xff800000> : tensor<f32>
          %zero = stablehlo.constant dense<0.0> : tensor<f32>
          %lows = stablehlo.constant dense<0xff800000> : {items}
          %zeros = stablehlo.constant dense<0.0> : {items}
          %twos = stablehlo.constant dense<2.0> : {items}
          %kept = stablehlo.select %mask, %x, %lows : {mask}, {items}
          {shift}
          %shifts = stablehlo.broadcast_in_dim %shift, dims = [0] : ({rows}) -> {items}
          %gaps = stablehlo.subtract {value}, %shifts : {items}
          %powers = stablehlo.exponential %gaps : {items}
          %terms = {term}
          %sum = {reduce("add", "%terms", "%zero")}
          return %sum : {rows}
        }}"""

    masked = f"stablehlo.select %mask, %powers, %zeros : {mask}, {items}"
    guarded = f"""%max = {reduce("maximum", "%x", "%least")}
      %finite = stablehlo.is_finite %max : ({rows}) -> tensor<7xi1>
      %none = stablehlo.constant dense<0.0> : {rows}
      %shift = stablehlo.select %finite, %max, %none : tensor<7xi1>, {rows}"""
    mean = f"""%total = {reduce("add", "%x", "%zero")}
      %count = stablehlo.constant dense<1001.0> : {rows}
      %shift = stablehlo.divide %total, %count : {rows}"""
    random = np.random.default_rng(0)
    data, wanted = random.normal(0, 3, (7, 1001)).astype(np.float32), random.random((7, 1001)) < 0.5
    data[:2], data[2:4, 700], data[4:6, 300] = -np.inf, np.nan, np.inf
    wanted[0], wanted[2:6:2, [300, 700]], wanted[3:6:2, [300, 700]] = False, False, True
    with np.errstate(all="ignore"):
        kept, most = np.where(wanted, data, -np.inf), data.max(1, keepdims=True)
        cases = {
            sum_of("%kept", f"%shift = {reduce('maximum', '%kept', '%least')}", masked): np.where(
                wanted, np.exp(kept - kept.max(1, keepdims=True)), 0
            ),
            sum_of("%x", guarded, f"stablehlo.exponential %gaps : {items}"): np.exp(
                data - np.where(np.isfinite(most), most, 0)
            ),
            sum_of("%x", mean, f"stablehlo.power %gaps, %twos : {items}"): np.square(
                data - data.mean(1, keepdims=True)
            ),
        }
    for source, terms in cases.items():
        plan = pinned(shunt, source, (1, 32, 0, 4, 2, 1, 1, 400))
        assert [len(each["launches"]) for each in shunt.dispatches(plan)] == [2]
        np.testing.assert_allclose(shunt.run(plan, [data, wanted], 1)[0], terms.sum(1), rtol=1e-5)


@pytest.mark.parametrize(
    ("element", "shape", "config", "flags"),
    [
        ("bf16", (531, 7), (4, 2, 0, 1, 4, 4, 1, 0), ["--max-blocks=1"]),
        ("f32", (67, 9), (1, 1, 0, 1, 9, 1, 1, 0), []),
        ("f16", (35, 63), (1, 4, 0, 4, 4, 2, 1, 0), []),
        ("f32", (300, 8), (2, 1, 0, 4, 2, 2, 1, 0), []),
    ],
)
def test_short_rows_are_stored_in_whole_vectors(shunt, element, shape, config, flags):
    program = normalised(log_softmax, element, shape, 1)
    plan = pinned(shunt, program, config, *flags)
    stores = re.findall(r"st\.global\S*", shunt.opt(plan, "--emit=asm"))
    assert sum(not re.search(r"v4\.[bf]32|v2\.b64", store) for store in stores) <= 1 < len(stores)
    shunt.check(program, source=plan, tolerance=2e-5 if element == "f32" else 8e-3)


def test_a_few_columns_take_one_launch(shunt):
    program = Program()
    program.returns(program.reduce("add", program.integers("f32", 1500, 40), 0))
    [dispatch] = shunt.dispatches(program, "--target=h100")
    assert [launch["block"][0] for launch in dispatch["launches"]] == [512]
    shunt.check(program, "--target=h100")


@pytest.mark.parametrize(("norm", "axis"), [(softmax, 1), (layer_norm, 0)])
def test_the_library_takes_a_norm_fold_by_fold(shunt, norm, axis):
    program = normalised(norm, "f32", (9, 70), axis)
    [dispatch] = shunt.dispatches(program, "--target=sm_90", "--route=library")
    assert len(dispatch["library_calls"]) == 2
    shunt.check(program, "--route=library", tolerance=2e-5)


@pytest.mark.parametrize("norm", [softmax, layer_norm])
@pytest.mark.parametrize(
    ("axis", "config", "launches"),
    [
        (1, (2, 32, 0, 4, 2, 2, 1, 0), 1),
        (1, (2, 64, 0, 4, 1, 1, 4, 0), 1),
        (1, (1, 32, 0, 4, 2, 1, 1, 500), 3),
        (0, (2, 32, 1, 2, 4, 1, 2, 0), 1),
        (0, (2, 16, 1, 2, 3, 1, 1, 200), 3),
    ],
)
def test_a_row_that_is_streamed_shared_or_cut(shunt, norm, axis, config, launches):
    program = normalised(norm, "f32", (6, 1001) if axis else (1001, 6), axis)
    plan = pinned(shunt, program, config)
    [dispatch] = shunt.dispatches(plan)
    assert len(dispatch["launches"]) == launches
    shunt.check(program, source=plan, tolerance=2e-5)


@pytest.mark.parametrize("config", [None, (1, 32, 0, 4, 2, 1, 1, 0), (1, 32, 0, 4, 2, 1, 1, 256)])
def test_siblings_later_passes_and_the_items_share_a_dispatch(shunt, config):
    program = Program()
    total = program.map("add", program.integers("f32", 7, 900), program.integers("f32", 7, 900))
    peak = program.reduce("maximum", program.map("negate", total), 1)
    weighed = program.map("multiply", centred(program, total, "minimum", 1), total)
    again = program.reduce("minimum", total, 1)
    program.returns(total, peak, program.reduce("add", weighed, 1), again)
    [dispatch] = shunt.dispatches(program, "--target=h100")
    assert dispatch["problem"].endswith("3 reductions")
    shunt.check(program, "--route=tiled", source=config and pinned(shunt, program, config))


def test_results_spread_over_other_rows_wait_for_their_dispatch(shunt):
    program = Program()
    square = program.integers("i32", 40, 40)
    sums = program.reduce("add", square, 1)
    crossed = program.map("subtract", square, spread(program, sums, square, 0))
    aligned = program.map("subtract", square, spread(program, sums, square, 1))
    program.returns(
        crossed, program.reduce("maximum", aligned, 0), program.transpose(aligned, [1, 0])
    )
    shunt.check(program, "--route=tiled")


@pytest.mark.parametrize("blocks", [2, 6])
@pytest.mark.parametrize("config", [(2, 64, 0, 4, 1, 1, 2, 0), (2, 64, 0, 4, 1, 1, 1, 256)])
def test_a_few_blocks_stride_over_the_rows(shunt, blocks, config):
    program = normalised(rms_norm, "f32", (11, 500), 1)
    plan = pinned(shunt, program, config, f"--max-blocks={blocks}")
    assert shunt.dispatches(plan)[0]["launches"][0]["grid"][0] <= blocks
    shunt.check(program, source=plan, tolerance=2e-5)


@pytest.mark.skipif(DEVICE == "emulator", reason="2^32 items need a GPU")
def test_positions_and_counts_past_32_bits(shunt):
    count, planted = 2**32 + 1001, 2**32 + 77
    source = arg_program(np.broadcast_to(np.int8(0), count), "i8", 0, "GT", "i64")
    data = np.ones(count, np.int8)
    data[[planted, count - 1]] = 2
    assert shunt.run(source, [data, np.int8(-128)], 1, "--route=tiled") == [planted]
    items = tensor_type([count], "i8")
    source = f"""func.func @main(%x: {items}, %start: tensor<i8>) -> tensor<i64> {{
      %sum = "stablehlo.reduce"(%x, %start) ({{{one_op("add", "i64")}}})
        {{dimensions = array<i64: 0>}} : ({items}, tensor<i8>) -> tensor<i64>
      return %sum : tensor<i64>
    }}"""
    assert shunt.run(source, [data, np.int8(0)], 1, "--route=tiled") == [count + 2]


@pytest.mark.parametrize("parts", [9001, 16385])
def test_the_largest_blocks_merge_many_partitions(shunt, parts):
    program = Program()
    program.returns(program.reduce("add", program.integers("i32", 4 * parts - 1), 0))
    plan = pinned(shunt, program, (32, 1, 0, 4, 1, 1, 1, 4))
    [reduction] = shunt.dispatches(plan)
    assert [launch["block"][0] for launch in reduction["launches"]] == [1024, 1024]
    shunt.check(program, source=plan)
