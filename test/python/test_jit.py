"""shunt.jit, on the GPU if there is one and else on the emulator."""

from typing import NamedTuple

import numpy as np
import pytest
import shunt

jax = pytest.importorskip("jax")
jnp = jax.numpy

X = np.arange(24, dtype=np.float32).reshape(4, 6) % 5


def assert_same(got, want):
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert ours.devices() == theirs.devices()
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)


def test_pytrees_scalars_keywords_and_closures():
    bias = jnp.linspace(-1, 1, 40)

    def layer(weights, x, *, scale, unused):
        hidden = jnp.tanh((x @ weights["in"]) * scale + bias)
        return {"hidden": hidden, "rest": (hidden.sum(1).cumsum(), None, x, 3)}

    arguments = ({"in": jnp.arange(240.0).reshape(6, 40) % 3}, X)
    keywords = {"scale": 0.125, "unused": [np.zeros(2)]}
    got = shunt.jit(layer)(*arguments, **keywords)
    assert_same(got, jax.jit(layer)(*arguments, **keywords))


def test_each_signature_is_traced_once():
    traces = []

    @shunt.jit
    def scaled(x, factor):
        traces.append(x.shape)
        return x * factor

    half = jnp.asarray(X, jnp.float16)
    for x, factor in [
        (half, 2.0),
        (half, 3.0),
        (half[:2], 2.0),
        (half, jnp.float32(2)),
        (half, 4.0),
    ]:
        assert_same(scaled(x, factor), x * factor)
    assert traces == [(4, 6), (2, 6), (4, 6)]


def test_static_arguments_by_position_or_name():
    @shunt.jit(static_argnames="axis")
    def total(x, axis):
        return x.sum(axis)

    assert_same(total(X, 0), jnp.sum(X, 0))
    assert_same(total(X, axis=1), jnp.sum(X, 1))


def test_gradients_are_compiled_from_the_inside():
    gradient = jax.grad(lambda w, x: jnp.sum(jax.nn.relu(x @ w) ** 2))
    w = jnp.asarray(X.T - 2)
    jitted = shunt.jit(gradient, route="loop")
    assert_same(jitted(w, X), gradient(w, X))
    assert {each["route"] for each in jitted.compile(w, X).plan()["dispatches"]} == {"loop"}


def test_it_nests_in_other_traces():
    inner, table = shunt.jit(lambda x: x + 1), shunt.jit(lambda: jnp.arange(6.0))
    assert_same(shunt.jit(lambda x: inner(x) * table())(X), (X + 1) * jnp.arange(6.0))


@pytest.mark.parametrize(("kind", "donated"), [("threefry2x32", ()), ("rbg", 0)])
def test_typed_keys_go_in_and_come_out(kind, donated):
    def step(key):
        key, *others = jax.random.split(key, 3)
        return key, jnp.stack(others), jax.random.uniform(key, (5,))

    *keys, numbers = step(jax.random.key(7, impl=kind))
    got = shunt.jit(step, donate_argnums=donated)(jax.random.key(7, impl=kind))
    assert all((ours == theirs).all() for ours, theirs in zip(got, keys, strict=False))
    assert_same(got[2], numbers)


def test_an_unsupported_function_is_an_error():
    with pytest.raises(shunt.ShuntError, match=r"^<lambda>:\d+:\d+: .* complex numbers"):
        shunt.jit(lambda x: jnp.fft.rfft(x).real)(X)


@pytest.mark.parametrize(
    "call_back",
    [lambda x: jax.debug.print("{}", x), lambda x: jax.pure_callback(np.sin, jax.typeof(x), x)],
)
def test_a_callback_is_an_error_that_says_so(call_back):
    with pytest.raises(shunt.ShuntError, match=r"calls back into Python|callback"):
        shunt.jit(call_back)(X)


def test_random_numbers_follow_jax_settings():
    def draw(seed):
        return jax.random.bits(jax.random.PRNGKey(seed), (5,))

    jitted = shunt.jit(draw)
    for partitionable in (True, False):
        with jax.threefry_partitionable(partitionable):
            np.testing.assert_array_equal(jitted(1), draw(1))


def test_offloaded_residuals_stay_on_the_device():
    policy = jax.checkpoint_policies.offload_dot_with_no_batch_dims("device", "pinned_host")

    def loss(x):
        return jnp.sin(x @ x.T / 64).sum()

    got = shunt.jit(jax.grad(jax.checkpoint(loss, policy=policy)), precision="strict")(X)
    np.testing.assert_allclose(got, jax.grad(loss)(X), atol=1e-5)


def test_a_method_takes_its_object():
    class Scaler(NamedTuple):
        scale: float

        @shunt.jit
        def apply(self, x):
            return x * self.scale

    assert_same(Scaler(2.0).apply(X), jnp.asarray(2 * X))
    assert_same(Scaler.apply(Scaler(3.0), X), jnp.asarray(3 * X))


def test_a_function_that_closes_over_a_tracer_joins_its_trace():
    def loss(scale):
        return shunt.jit(lambda x: (x * scale).sum())(X)

    assert jax.grad(loss)(2.0) == X.sum()
    assert jax.jit(loss)(2.0) == 2 * X.sum()


def test_the_gradient_of_an_integer_is_float0():
    gradient = jax.grad(lambda pair: (pair[0] * pair[1]).sum(), allow_int=True)
    of_floats, of_integers = shunt.jit(gradient)((X, np.arange(6)))
    np.testing.assert_array_equal(of_floats[0], np.arange(6))
    assert (of_integers.dtype, of_integers.shape) == (jax.dtypes.float0, (6,))
    doubled = shunt.jit(lambda pair: 2 * pair[0])((of_floats, of_integers))
    np.testing.assert_array_equal(doubled, 2 * of_floats)


def test_a_plan_needs_no_arrays():
    square = shunt.jit(lambda x: x @ x, target="h100")
    huge = jax.ShapeDtypeStruct((65536, 65536), jnp.bfloat16)
    assert "gemm 65536x65536x65536 bf16" in square.compile(huge).explain()
    with pytest.raises(TypeError, match="a call takes arrays"):
        square(huge)


def test_a_reference_from_outside_is_an_error():
    reference = jax.new_ref(jnp.asarray(X))
    with pytest.raises(shunt.ShuntError, match="Ref from outside"):
        shunt.jit(lambda x: x + reference[...])(X)
    with pytest.raises(shunt.ShuntError, match="Ref from outside"):
        shunt.jit(lambda held: held[...])(reference)


def test_exported_symbolic_shapes():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("2 * b, 6"), "float32")
    function = jax.jit(lambda x: x.reshape(-1, 12).mean(0))
    compiled = shunt.compile(jax.export.export(function)(shape).mlir_module())
    for x in map(jnp.asarray, (X, X[:2])):
        assert_same(compiled(x), function(x))
    with pytest.raises(shunt.ShuntError, match="Division had remainder 1"):
        compiled(X[:3])
