"""Steps that compute. Each takes the draw and a value, and gives a new value or None."""

import jax
import jax.numpy as jnp
import numpy as np
from draw import FLOATS, MOST_ELEMENTS
from graph import apply, computed, exact_limit, is_float, moved, rounding
from jax import lax

SAFE_BOUND = 30_000  # No float type of the programs overflows here.


def small(x, bound):
    """The value, or its remainder if it may be larger than that. None if it is not exact."""
    if not x.is_float or x.bound <= bound:
        return x
    modulus = int(min(bound, 6)) + 1
    if x.error or modulus < 2:
        return None
    return apply(lambda a: lax.rem(a, jnp.array(modulus, a.dtype)), x, bound=modulus - 1)


def binary(draw, x):
    y = draw.partner(x)
    x, y = draw.shuffled([x, y])
    if x.dtype == np.bool_:
        return apply(draw.choice([lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor]), x, y)
    if not x.is_float:
        ops = [lax.add, lax.sub, lax.mul, lax.max, lax.min, lax.div, lax.rem, lax.bitwise_xor]
        ops += [lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic]
        op = draw.choice(ops)
        # StableHLO leaves 0 / 0 open, and XLA's answer depends on whether it sees x / x.
        return apply(lax.rem if op is lax.div and x is y else op, x, y)
    op = draw.choice([lax.add, lax.sub, lax.mul, lax.max, lax.min])
    if op in (lax.max, lax.min):
        return apply(op, x, y, bound=max(x.bound, y.bound), error=max(x.error, y.error))
    if op is not lax.mul:
        bound = x.bound + y.bound
        return computed(op, x, y, bound=bound, error=x.error + y.error)
    if (x.error or y.error) and draw.has_specials:  # Nearly zero times infinity is anything.
        return None
    error = x.error * y.bound + y.error * x.bound + x.error * y.error
    return computed(op, x, y, bound=x.bound * y.bound, error=error)


def unary(draw, x):
    if x.dtype == np.bool_:
        return apply(jnp.logical_not, x)
    if not x.is_float:
        return apply(draw.choice([jnp.negative, jnp.invert, lax.population_count, lax.clz]), x)
    if draw.chance(0.5):
        return moved(draw.choice([jnp.negative, jnp.abs]), x)
    function = draw.choice([jnp.tanh, lax.logistic, lambda a: jnp.exp(-jnp.abs(a)), lax.erf])
    return apply(function, x, bound=1, error=1.2 * x.error + 8 * rounding(x.dtype))


def select(draw, x):
    y, z = draw.partner(x), draw.partner(x)
    if x.rank > 1 and draw.chance(0.3):
        offset = draw.randint(-2, 2)
        return moved(lambda a, b: jnp.where(jnp.tri(*a.shape[-2:], offset, bool), a, b), x, y)
    if x.error or y.error:
        return None
    test = apply(draw.choice([lax.lt, lax.le, lax.eq, lax.ne, lax.gt]), x, y)
    return test if draw.chance(0.15) else moved(jnp.where, test, x, z)


def convert(draw, x):
    dtype = draw.dtype()
    if not x.is_float and is_float(dtype):
        return apply(lambda a: (a.astype(jnp.int32) % 7 - 3).astype(dtype), x, bound=3)
    if x.error and not is_float(dtype):
        return None
    return computed(lambda a: a.astype(dtype), x, bound=x.bound, error=x.error)


def dot(draw, x):
    if not x.rank or x.dtype == np.bool_ or x.error:
        return None
    axes = draw.shuffled(range(x.rank))
    summed = axes[: draw.choice([1, 1, 1, 2])]
    batch = axes[len(summed) :][: draw.choice([0, 0, 1])]
    depth = int(np.prod([x.shape[axis] for axis in summed]))
    rows = x.size // max(depth, 1) if depth else MOST_ELEMENTS // 8
    free = draw.shape(draw.choice([0, 1, 1, 1, 1, 2]), MOST_ELEMENTS // max(rows, depth // 4, 1))
    labels = draw.shuffled([*summed, *batch, *range(x.rank, x.rank + len(free))])
    y = draw.argument([(*x.shape, *free)[label] for label in labels], x.dtype, draw.randint(1, 3))
    if not (x := small(x, min(16, SAFE_BOUND / max(depth * y.bound, 1)))):
        return None

    wide = jnp.promote_types(x.dtype, jnp.float32) if x.is_float else jnp.int32
    result = wide if x.dtype.itemsize < 4 and draw.chance(0.7) else x.dtype
    narrow = x.dtype
    if result == jnp.float32 and not draw.has_specials and draw.chance(0.1):
        narrow = jnp.float8_e4m3fn
    sides = [(summed, batch), tuple([labels.index(a) for a in part] for part in (summed, batch))]
    swapped, precision = draw.chance(0.3), draw.choice([None, None, "highest"])

    def function(a, b):
        order = slice(None, None, -1 if swapped else 1)
        numbers = tuple(zip(*sides[order], strict=True))
        operands = (a.astype(narrow), b.astype(narrow))[order]
        return lax.dot_general(*operands, numbers, precision, result)

    return computed(function, x, y, bound=depth * x.bound * y.bound)


def layer(draw, x):
    """One or two products with weights that are stored narrow, which meet in their epilogue."""
    if x.dtype not in (jnp.bfloat16, jnp.float16, jnp.float32) or not x.rank or x.error:
        return None
    depth = max(x.shape[-1], 1)
    width = draw.size(MOST_ELEMENTS // max(x.size // depth, depth // 4, 1))
    stored = draw.choice([x.dtype, jnp.int8, jnp.uint8, jnp.float8_e4m3fn])
    axes, shape = draw.choice([("nk", (width, x.shape[-1])), ("kn", (x.shape[-1], width))])
    low = 0 if stored == jnp.uint8 else -3
    weights = [draw.indices(shape, low, 3, stored) for _ in range(draw.randint(1, 2))]
    x, meet = small(x, 16), draw.choice([lax.sub, lax.max])

    def function(a, *each):
        first, *rest = (
            jnp.einsum(f"...k,{axes}->...n", a, w.astype(a.dtype), preferred_element_type="float32")
            for w in each
        )
        return meet(first, *rest) if rest else first

    return computed(function, x, *weights, bound=6 * depth * x.bound)


def grouped_dot(draw, x):
    if x.rank != 2 or x.dtype != jnp.float32 or x.error or not x.size or draw.has_specials:
        return None
    groups, (rows, depth) = draw.randint(1, 5), x.shape
    width = max(draw.size(MOST_ELEMENTS // max(rows, depth * groups)), 1)
    weights = draw.argument((groups, depth, width), x.dtype, 2)
    x, sizes = small(x, 16), draw.indices(groups, 0, rows // groups)
    return computed(lax.ragged_dot, x, weights, sizes, bound=2 * depth * x.bound)


def reduce(draw, x):
    if not x.rank:
        return None
    axes = tuple(draw.sample(range(x.rank), min(x.rank, draw.choice([1, 1, 1, 2, 3]))))
    count = int(np.prod([x.shape[axis] for axis in axes]))
    keep = draw.chance(0.5)

    def reduced(op):
        def function(a):
            result = op(a, axes, keepdims=keep)
            return jnp.broadcast_to(result, a.shape) if keep else result

        return function

    if x.dtype == np.bool_:
        return apply(reduced(draw.choice([jnp.any, jnp.all, jnp.sum])), x)
    if count and draw.chance(0.4):
        return apply(reduced(draw.choice([jnp.max, jnp.min])), x, bound=x.bound, error=x.error)
    if count and not x.error and draw.chance(0.4):
        op = draw.choice([jnp.argmax, jnp.argmin])
        return apply(lambda a: op(a, axes[0]), x)
    if not (x := small(x, SAFE_BOUND / max(count, 1))):
        return None
    return computed(reduced(jnp.sum), x, bound=count * x.bound, error=count * x.error)


def window(draw, x):
    if not x.rank or not x.size or x.dtype == np.bool_:
        return None
    sizes, strides = ([draw.choice([1, 1, 2, 3]) for _ in x.shape] for _ in range(2))
    least = -np.inf if x.is_float else np.iinfo(x.dtype).min

    def function(a):
        return lax.reduce_window(a, np.array(least, a.dtype), lax.max, sizes, strides, "SAME")

    return apply(function, x, bound=x.bound, error=x.error)


def normalize(draw, x):
    """Softmax and the norms, computed in f32 as models do."""
    if x.dtype not in map(np.dtype, FLOATS) or not x.rank or not x.size or x.error:
        return None
    x, axis = small(x, 50), draw.axis(x)
    root = x.shape[axis] ** 0.5

    def rms_norm(a, axis):
        return a * lax.rsqrt(jnp.mean(a * a, axis, keepdims=True) + 1)

    def layer_norm(a, axis):
        return rms_norm(a - a.mean(axis, keepdims=True), axis)

    op, bound = draw.choice(
        [
            (jax.nn.softmax, 1),
            (jax.nn.log_softmax, 2 * x.bound + 11),
            (rms_norm, min(root, x.bound)),
            (layer_norm, min(root, 2 * x.bound)),
        ]
    )

    def function(a):
        return op(a.astype(jnp.float32), axis).astype(a.dtype)

    return computed(function, x, bound=bound, error=bound * 2e-5 + x.bound * 2e-6)


def scan(draw, x):
    if not x.rank or x.dtype == np.bool_ or x.error:
        return None
    axis, reverse = draw.axis(x), draw.chance(0.3)
    length = x.shape[axis]
    if draw.chance(0.35):
        op = draw.choice([lax.cummax, lax.cummin, *([] if x.is_float else [lax.cumprod])])
        return apply(lambda a: op(a, axis, reverse), x, bound=x.bound)
    if x.is_float and length * x.bound > exact_limit(x.dtype):
        x = moved(lambda a: a.astype(jnp.float32), small(x, 200))
    if 0 < length < 20 and draw.chance(0.3):
        function = lambda a: lax.associative_scan(lax.add, a, reverse, axis)  # noqa: E731
        return computed(function, x, bound=length * x.bound)
    return computed(lambda a: lax.cumsum(a, axis, reverse), x, bound=length * x.bound)


def sort(draw, x):
    if not x.rank or x.error:
        return None
    axis, descending = draw.axis(x), draw.chance(0.3)
    form = draw.choice(["values", "order", "keys", "top"])
    if form == "values":
        return moved(lambda a: jnp.sort(a, axis, descending=descending), x)
    if form == "order":
        return apply(lambda a: jnp.argsort(a, axis, descending=descending), x)
    if form == "keys":
        keys = draw.randint(1, 2)
        others = (draw.argument(x.shape, draw.dtype()) for _ in range(2))
        return moved(lambda *each: lax.sort(each, axis, num_keys=keys)[2], x, *others)
    if not x.signed or not x.shape[-1] or x.dtype == np.bool_:  # Top-k tells -0 from 0.
        return None
    count, part = max(draw.size(x.shape[-1]), 1), draw.randint(0, 1)
    return moved(lambda a: lax.top_k(a, count)[part], x)


def attention(draw, x):
    """Starts afresh, as the operands must agree in many sizes."""
    if x.dtype not in (jnp.bfloat16, jnp.float32) or not draw.chance(0.4):
        return None
    groups, share, depth = draw.randint(1, 2), draw.randint(1, 2), draw.choice([16, 64, 80, 128])
    queries, keys = (max(draw.size(200), 1) for _ in range(2))
    keys += queries == keys == 1  # XLA's CPU back end refuses a product of one score.
    specials, draw.has_specials = draw.has_specials, False  # A skipped tile hides a NaN in V.
    q = draw.argument((1, queries, groups * share, depth), x.dtype, 1)
    k, v = (draw.argument((1, keys, groups, depth), x.dtype, 2) for _ in range(2))
    draw.has_specials = specials
    options = draw.choice([{}, {"is_causal": True}, {"local_window_size": (draw.size(99), 3)}])

    def function(*operands):
        return jax.nn.dot_product_attention(*operands, **options)

    return apply(function, q, k, v, bound=2, error=8 * max(rounding(x.dtype), 2**-10))


def recurrence(draw, x):
    """Starts afresh too. Keys are sparse, so that the state stays exact in bf16."""
    if x.dtype != jnp.bfloat16 or not draw.chance(0.5):
        return None
    heads, chunks, tokens = draw.randint(1, 2), draw.randint(2, 3), draw.choice([16, 32, 64])
    keys, values = (draw.choice([16, 40, 64, 128]) for _ in range(2))

    def one_hot(rows, columns):
        hot = np.eye(columns)[draw.arrays.integers(columns, size=(chunks, heads, rows))]
        return hot.astype(x.dtype)

    w, k = draw.given(one_hot(tokens, keys)), draw.given(one_hot(keys, tokens).swapaxes(2, 3))
    u = draw.indices((chunks, heads, tokens, values), -2, 2, x.dtype)
    start, part = draw.indices((heads, keys, values), -2, 2, np.float32), draw.randint(0, 2)

    def step(state, chunk):
        w, k, u = chunk
        held = state.astype(x.dtype)
        new = u - jnp.einsum("htk,hkv->htv", w, held, preferred_element_type="float32")
        new = new.astype(x.dtype)
        update = jnp.einsum("htk,htv->hkv", k, new, preferred_element_type="float32")
        return state + update, (held, new)

    def function(state, *operands):
        return jax.tree.leaves(lax.scan(step, state, operands))[part]

    return apply(function, start, w, k, u, bound=30)
