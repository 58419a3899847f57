"""Idioms of models, as JAX writes them: each must be right, and cost no extra kernel."""

import numpy as np
import pytest
import shunt

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax

RANDOM = np.random.default_rng(0)
X, W = RANDOM.normal(size=(2, 40, 40)).astype(np.float32)


def checked_plan(function, *arguments):
    jitted = shunt.jit(function, precision="strict")
    got, want = jitted(*arguments), jax.jit(function)(*arguments)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4, strict=True)
    return jitted.compile(*arguments).plan()


def kinds(plan, depth=0):
    return [each["kind"] for each in plan["dispatches"] if len(each["within"]) == depth]


def test_dropout_is_one_kernel_and_so_is_a_split():
    def dropout(key, x):
        return jnp.where(jax.random.bernoulli(key, 0.9, x.shape), x / 0.9, 0)

    key = np.array([1, 2], np.uint32)
    assert kinds(checked_plan(dropout, key, X)) == ["map"]
    assert kinds(checked_plan(jax.random.split, key)) == ["map"]


def test_dropout_after_a_product_draws_its_mask_apart():
    def layer(key, x):
        return jnp.where(jax.random.bernoulli(key, 0.9, x.shape), x @ x, 0)

    mask, product = checked_plan(layer, np.array([1, 2], np.uint32), X)["dispatches"]
    assert (mask["problem"], product["kind"]) == ("40x40 i1", "gemm")


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("top_k", [lax.approx_max_k, lax.approx_min_k])
def test_an_approximate_top_k_is_one_exact_sort(top_k, axis):
    assert kinds(checked_plan(lambda x: top_k(x, 5, axis), X)) == ["sort"]


def test_a_bounds_check_joins_its_gather():
    indices = RANDOM.integers(-50, 50, (40, 7), np.int32)
    assert kinds(checked_plan(lambda x, i: jnp.take_along_axis(x, i, 1), X, indices)) == ["map"]


def test_a_reduction_of_one_item_takes_its_initial_value():
    column = X[:, None, :3]
    assert kinds(checked_plan(lambda x: x.argmax(1) + x.prod(1), column)) == ["map"]
    floored = shunt.jit(lambda x: lax.reduce(x, 0.5, lax.max, [1]))(column)
    np.testing.assert_array_equal(floored, column.max(1, initial=0.5))  # XLA would drop it.


def test_the_gradient_of_a_cross_entropy_writes_no_zeros():
    def loss(logits, labels):
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).sum()

    labels = RANDOM.integers(-10, 10, (4, 40), np.int32)
    assert set(kinds(checked_plan(jax.grad(loss), X.reshape(4, 40, 10), labels))) == {"reduce"}


def test_one_item_for_each_batch_lands_or_is_dropped():
    def place(value, row, column):
        return jnp.full((3, 5), 2.0).at[row, column].multiply(value)

    def places(values, rows, columns):
        inner = jax.vmap(place, out_axes=2)
        return jax.vmap(inner, (1, 0, 0), 1)(values, rows, columns), place(3.0, rows[0, 0], 1)

    rows, columns = RANDOM.integers(-1, 6, (2, 4, 6), np.int32)
    assert "scatter" not in kinds(checked_plan(places, X[:6, :4], rows, columns))


def test_only_constants_with_one_band_leave_memory():
    ones = np.ones((33, 40), np.float32)
    band = np.tril(np.triu(ones, -3), 5)
    bands = [np.tril(ones, -32), np.triu(ones, 39) > 0, 1 - band, np.int8([band * -7] * 2)]
    bands += [np.where(band, np.float32(-0.0), np.nan)]
    dented = band.copy()
    dented[32, 39] = 1
    others = [dented, band + np.triu(ones), band + np.triu(ones, 9), np.array([band, 1 - band])]
    jitted = shunt.jit(lambda: [jnp.asarray(each) for each in bands + others])
    for got, want in zip(jitted(), bands + others, strict=True):
        assert np.asarray(got).tobytes() == want.tobytes()
    assert jitted.compile().ir().count('dense<"0x') == len(others)


LOWER = np.tril(np.ones((160, 160), np.float32))
MASKINGS = {
    "lower": lambda scores: jnp.where(LOWER > 0, scores, np.finfo(np.float32).min),
    "upper": lambda scores: jnp.where(LOWER == 0, -np.inf, scores),
    "zeros": lambda scores: jnp.where(jnp.asarray(LOWER) == 0, -1e9, scores),
    "added": lambda scores: scores + np.where(np.triu(LOWER, -20), 0, -np.inf),
}


@pytest.mark.parametrize("masking", MASKINGS)
def test_attention_skips_what_a_constant_masks(masking):
    def attention(x):
        return jax.nn.softmax(MASKINGS[masking](x @ x[::-1].T)) @ x

    (dispatch,) = checked_plan(attention, X.reshape(160, 10))["dispatches"]
    assert "masked out by position" in dispatch["problem"]


@pytest.mark.parametrize("trips", [0, 3])
def test_work_that_every_trip_repeats_leaves_the_loops(trips):
    def function(x, w, trips):
        def inner(y):
            return lax.fori_loop(0, 2, lambda i, z: z * jnp.tanh(w @ w.T) + y.sum(0) / 40 + i, y)

        return lax.fori_loop(0, trips, lambda _, y: inner(y), x)

    plan = checked_plan(function, X, W, trips)
    assert "gemm" in kinds(plan)
    assert "reduce" in kinds(plan, 1)
    assert kinds(plan, 2) == ["map"]


def test_a_scan_reads_each_layer_where_it_lies():
    def layer(x, weights):
        matrix, gain = weights
        return jnp.tanh((x * gain).cumsum(0) @ matrix) * gain + matrix, None

    stacks = np.array([W, X, W]) / 9, X[:3]
    plan = checked_plan(lambda x, stacks: lax.scan(layer, x, stacks)[0], X, stacks)
    assert kinds(plan, 1) == ["scan", "gemm"]


def test_quantized_weights_are_not_widened_ahead_of_a_loop():
    def function(x, w):
        return lax.fori_loop(0, 4, lambda _, y: y @ (w / 99.0), x)

    plan = checked_plan(function, X[:1], np.int8(W * 9))
    assert not kinds(plan)


def test_a_constant_that_every_layer_has_is_stored_once():
    layer = jax.jit(lambda x: jnp.tanh(x @ W))

    def model(x):
        return layer(layer(lax.fori_loop(0, 2, lambda _, y: layer(y), x)))

    checked_plan(model, X / 40)
    assert shunt.jit(model).compile(X).ir().count('dense<"0x') == 1


CACHES = RANDOM.normal(size=(3, 4, 128, 128)).astype(np.float32)
PLACES = np.array([5, 200, -3, 127], np.int32)


def written(cache, row, places):
    return lax.dynamic_update_slice(cache, row[:, None], (0, places[0], 0))


@pytest.mark.parametrize("reverse", [False, True])
def test_a_scan_over_layers_updates_their_caches_in_place(reverse):
    def step(caches, places):
        def layer(x, cache):
            cache = written(cache, x + cache[:, 5], places).at[:, places].add(x[:, None])
            cache = cache.at[jnp.arange(4), places].max(x)
            return jnp.tanh(cache.mean(1)), cache

        return lax.scan(layer, jnp.ones((4, 128)), caches, reverse=reverse)

    plan = checked_plan(step, CACHES, PLACES)
    assert plan["workspace_bytes"] <= CACHES[0].nbytes
    assert all(copy["bytes"] < 9999 for copy in plan["copies"] if copy["within"])


@pytest.mark.parametrize("taken", [lambda i: 2 - i, lambda i: i // 2])
def test_layers_that_change_places_are_stacked_anew(taken):
    def step(caches, places):
        def layer(i, stack):
            cache = written(caches[taken(i)], jnp.ones((4, 128)), places + i)
            return lax.dynamic_update_index_in_dim(stack, cache, i, 0)

        return lax.fori_loop(0, 3, layer, caches * 2)

    checked_plan(step, CACHES, PLACES)
