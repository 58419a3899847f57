"""Seeded random problems of every family, at sizes that take an H100 from microseconds up."""

import math
import random

import jax
import jax.numpy as jnp

BF, F16, F32, I8, I32 = jnp.bfloat16, jnp.float16, jnp.float32, jnp.int8, jnp.int32


def size(draw, least, most):
    """Even in its logarithm. As in models, most sizes are round and some are not."""
    value = math.exp(draw.uniform(math.log(least), math.log(most)))
    power = 2 ** int(math.log2(value))
    return int(draw.choice([power, power, value // (power / 8) * power / 8, value]))


def gemm(draw):
    while True:
        batch = draw.choice([1, 1, 1, size(draw, 2, 128)])
        m, n, k = size(draw, 8, 16384), size(draw, 64, 16384), size(draw, 64, 32768)
        if 2**28 < batch * m * n * k < 2**38 and batch * max(m * k, n * k, m * n) < 2**27:
            break
    dtype = draw.choice([BF, BF, BF, F16, F32, I8])
    rhs, shape = draw.choice([("bnk", (batch, n, k))] * 2 + [("bkn", (batch, k, n))])
    gelu = dtype != I8 and draw.random() < 0.25

    def function(x, w, bias):
        y = jnp.einsum(f"bmk,{rhs}->bmn", x, w, preferred_element_type=I32 if dtype == I8 else F32)
        return y if dtype == I8 else (jax.nn.gelu(y + bias) if gelu else y).astype(dtype)

    return function, [((batch, m, k), dtype), (shape, dtype), ((n,), F32)]


def layer(draw):
    """A model's linear layer, from decoding to training."""
    while True:
        tokens = draw.choice([2 ** draw.randint(0, 13), size(draw, 16, 8192)])
        n, k = (256 * size(draw, 3, 64) for _ in "nk")
        if 2**22 < n * k < 2**27 and tokens * n * k < 2**38:
            break
    rhs, shape = draw.choice([("nk", (n, k))] * 2 + [("kn", (k, n))])
    return lambda x, w: jnp.einsum(f"mk,{rhs}->mn", x, w), [((tokens, k), BF), (shape, BF)]


def along_an_axis(draw, functions, dtypes, most=2**27):
    """Of a whole array, its rows, or its columns."""
    items = size(draw, 2**21, most)
    length = size(draw, 8, items // 8)
    rows = items // length
    shape, axis = draw.choice([((items,), 0), ((length, rows), 0), *[((rows, length), 1)] * 3])
    function = draw.choice(functions)
    return lambda x: function(x, axis), [(shape, draw.choice(dtypes))]


def softmax(x, axis):
    return jax.nn.softmax(x.astype(F32), axis).astype(x.dtype)


def rms_norm(x, axis):
    y = x.astype(F32)
    return (y * jax.lax.rsqrt((y * y).mean(axis, keepdims=True) + 1e-6)).astype(x.dtype)


def reduction(draw):
    return along_an_axis(draw, [jnp.sum, jnp.max, jnp.argmax, softmax, rms_norm], [BF, F32])


def scan(draw):
    return along_an_axis(draw, [jnp.cumsum, jnp.cumsum, jax.lax.cummax], [F32, I32])


def sort(draw):
    return along_an_axis(draw, [jnp.sort, jnp.argsort], [F16, F32, I32], 2**24)


def elementwise(draw):
    functions = [lambda x, _: jax.nn.silu(x), lambda x, _: (x + 1).T, lambda x, _: x * x]
    return along_an_axis(draw, functions, [BF, F32])


def scatter(draw):
    width, rows = draw.choice([1, size(draw, 16, 2048)]), size(draw, 4, 2**16)
    count, dtype = size(draw, 2**18, 2**24) // width, draw.choice([F32, BF, I32])
    shapes = [((rows, width), dtype), ((count,), I32), ((count, width), dtype)]
    return lambda table, at, updates: table.at[at].add(updates), shapes


def attention(draw):
    keys, depth = size(draw, 256, 4096), draw.choice([64, 128, 128, 256])
    queries, groups = draw.choice([keys, keys, 1]), draw.choice([2, 4, 8])
    batch, heads = size(draw, 1, 8), groups * draw.choice([1, 4])
    causal = queries > 1 and draw.random() < 0.6
    shapes = [((batch, queries, heads, depth), BF)] + [((batch, keys, groups, depth), BF)] * 2
    return lambda *qkv: jax.nn.dot_product_attention(*qkv, is_causal=causal), shapes


def recurrence(draw):
    def step(state, chunk):
        k, w, u = chunk
        entering = state.astype(BF)
        new = u - jnp.einsum("htk,hkv->htv", w, entering, preferred_element_type=F32)
        update = jnp.einsum("htk,htv->hkv", k, new.astype(BF), preferred_element_type=F32)
        return state + update, entering

    heads, depth = size(draw, 4, 128), draw.choice([64, 128, 256])
    shapes = [((heads, depth, depth), F32)] + [((size(draw, 4, 64), heads, 64, depth), BF)] * 3
    return lambda state, *chunks: jax.lax.scan(step, state, chunks), shapes


FAMILIES = [gemm, reduction, scan, sort, gemm, reduction, scatter, attention]
FAMILIES += [gemm, reduction, scan, sort, gemm, gemm, elementwise, recurrence]
FAMILIES += [layer, layer, layer, attention]


def lowered(function, arguments):
    shapes = (jax.ShapeDtypeStruct(*argument) for argument in arguments)
    return jax.jit(function).trace(*shapes).lower(lowering_platforms=("cuda",)).as_text()


def random_problems(seed, count):
    """The name and StableHLO of each."""
    draw = random.Random(seed)
    for index in range(count):
        family = FAMILIES[index % len(FAMILIES)]
        yield f"{family.__name__}_{seed}_{index}", lowered(*family(draw))
