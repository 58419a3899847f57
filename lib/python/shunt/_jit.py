"""JAX functions, traced and compiled for each signature that they are called with."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Hashable, Iterable
from types import MethodType
from typing import Any, NamedTuple, overload

import numpy as np

from shunt._compiled import MAX_SHAPES, Compiled, check_max_shapes, compile
from shunt._library import UNSUPPORTED, ShuntError

# JAX's settings that change what a traced function computes.
_SETTINGS = (
    "jax_enable_x64",
    "jax_default_matmul_precision",
    "jax_default_prng_impl",
    "jax_threefry_partitionable",
)


class _Signature(NamedTuple):
    """All that a trace depends on."""

    tree: Any  # Of the arguments that are not static, by position or name.
    types: tuple[tuple[tuple[int, ...], Any, bool], ...]  # Shape, dtype, and whether it is weak.
    statics: tuple[tuple[int | str, type, Hashable], ...]  # With their types, since 1 == 1.0.
    donated: tuple[int, ...]  # Positions among the leaves.
    device: str
    settings: tuple[object, ...]


class _Program(NamedTuple):
    compiled: Compiled
    result_tree: Any
    restorers: dict[int, Callable[[Any], Any]]  # For results of types that only JAX has.


class _ClosesOverTracerError(ShuntError):
    """The function uses a value of a trace around it, so it has no program of its own."""


def _argument_keys(
    function: Callable[..., Any], numbers: int | Iterable[int], names: str | Iterable[str]
) -> frozenset[int | str]:
    """An argument is meant whether it comes by position or by name."""
    keys: set[int | str] = {numbers} if isinstance(numbers, int) else set(numbers)
    keys |= {names} if isinstance(names, str) else set(names)
    with contextlib.suppress(ValueError):  # A built-in function may have no signature.
        for number, parameter in enumerate(inspect.signature(function).parameters.values()):
            if parameter.kind is parameter.POSITIONAL_OR_KEYWORD and keys & {
                number,
                parameter.name,
            }:
                keys |= {number, parameter.name}
    return frozenset(keys)


def _device_name(arrays: list[Any]) -> str:
    placed = (array for array in arrays if hasattr(array, "devices"))
    on_gpu = (each for array in placed for each in array.devices() if each.platform == "gpu")
    return next((f"gpu:{device.local_hardware_id}" for device in on_gpu), "auto")


def _lower(traced: Any, name: str) -> str:
    """JAX picks ops by platform. With a GPU's, the emulator runs the program that a GPU would."""
    try:
        return str(traced.lower(lowering_platforms=("cuda",)).as_text(debug_info=True))
    except ValueError as error:  # Without a GPU, JAX blames a callback on the platform.
        callback = re.search(r"\b(debug_print|(debug|pure|io)_callback)\[", str(traced.jaxpr))
        if not callback:
            raise
        message = f"{name} calls back into Python ({callback[1]}), which is not supported"
        raise ShuntError(message, UNSUPPORTED) from error


class Jitted:
    """What `jit` returns. Any thread may call it."""

    def __init__(
        self,
        function: Callable[..., Any],
        static: frozenset[int | str],
        donated: frozenset[int | str],
        max_shapes: int,
        options: dict[str, Any],
    ) -> None:
        import jax

        functools.update_wrapper(self, function, updated=())
        self._jax: Any = jax
        self._function, self._static, self._options = function, static, options
        self._donated = donated
        # JAX deletes the old arrays, and copies only memory that something else refers to.
        self._take_over = jax.jit(jax.lax.optimization_barrier, donate_argnums=0)
        self._compile = functools.lru_cache(check_max_shapes(max_shapes))(self._trace_and_compile)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        jax = self._jax
        if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves((args, kwargs))):
            return self._function(*args, **kwargs)  # It becomes part of the trace around it.
        signature, arrays = self._flatten(args, kwargs)
        if any(isinstance(array, jax.ShapeDtypeStruct) for array in arrays):
            raise TypeError("a call takes arrays; only .compile takes a jax.ShapeDtypeStruct")
        try:
            compiled, result_tree, restorers = self._compile(signature)
        except _ClosesOverTracerError:
            return self._function(*args, **kwargs)
        with jax.ensure_compile_time_eval():  # Even inside a trace, results need real memory.
            owned = signature.donated
            taken = self._take_over([arrays[index] for index in owned]) if owned else []
            for index, array in zip(owned, taken, strict=True):
                arrays[index] = array
            arrays = [self._as_stored(each) for each in arrays]
            like = arrays[0] if arrays else jax.numpy.zeros(())
            results = compiled.run(arrays, like, owned)
            for index, restore in restorers.items():
                results[index] = restore(results[index])
            return result_tree.unflatten(results)

    def _as_stored(self, array: Any) -> Any:
        """A lowered program takes a key as its bits, and an integer's gradient as flags."""
        if array.dtype == self._jax.dtypes.float0:
            return self._jax.numpy.zeros(array.shape, bool)
        return self._jax.random.key_data(array) if self._is_key(array) else array

    def compile(self, *args: Any, **kwargs: Any) -> Compiled:
        """The program that a call with these arguments runs, for its reports.

        A jax.ShapeDtypeStruct may stand for an array.
        """
        return self._compile(self._flatten(args, kwargs)[0]).compiled

    def _as_array(self, leaf: Any) -> Any:
        jax = self._jax
        self._refuse_reference(leaf)
        if not isinstance(leaf, jax.Array | jax.ShapeDtypeStruct):
            with jax.ensure_compile_time_eval():
                return jax.numpy.asarray(leaf)
        return leaf

    def _refuse_reference(self, value: Any) -> None:
        if isinstance(value, getattr(self._jax, "Ref", ())):
            message = "a jax.Ref from outside the function is not supported; donate an array"
            raise ShuntError(message, UNSUPPORTED)

    def _is_key(self, leaf: Any) -> bool:
        """A typed key, which the program takes and gives as its words."""
        jax = self._jax
        return isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(
            leaf.dtype, jax.dtypes.prng_key
        )

    def _flatten(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[_Signature, list[Any]]:
        jax = self._jax
        static, donated = (
            {key + len(args) if isinstance(key, int) and key < 0 else key for key in keys}
            for keys in (self._static, self._donated)
        )
        given: list[tuple[int | str, Any]] = [*enumerate(args), *kwargs.items()]
        statics = tuple((key, type(value), value) for key, value in given if key in static)
        positional = [None if number in static else value for number, value in enumerate(args)]
        named = {name: value for name, value in kwargs.items() if name not in static}
        leaves, tree = jax.tree.flatten((positional, named))
        arrays = [self._as_array(leaf) for leaf in leaves]
        types = tuple(
            (array.shape, array.dtype, getattr(array, "weak_type", False)) for array in arrays
        )
        paths = jax.tree.leaves_with_path((positional, named)) if donated else []
        keys = (path[1].key if path[0].idx else path[1].idx for path, _ in paths)
        owned = tuple(index for index, key in enumerate(keys) if key in donated)
        settings = tuple(getattr(jax.config, name) for name in _SETTINGS)
        return _Signature(tree, types, statics, owned, _device_name(arrays), settings), arrays

    def _trace_and_compile(self, signature: _Signature) -> _Program:
        jax = self._jax
        result_trees = []
        restorers: dict[int, Callable[[Any], Any]] = {}

        def flat(*leaves: Any) -> Any:
            args, kwargs = signature.tree.unflatten(leaves)
            for key, _, value in signature.statics:
                (args if isinstance(key, int) else kwargs)[key] = value
            results, tree = jax.tree.flatten(self._function(*args, **kwargs))
            result_trees.append(tree)
            for index, result in enumerate(results):
                if self._is_key(result):
                    kind = jax.random.key_impl(result)
                    restorers[index] = functools.partial(jax.random.wrap_key_data, impl=kind)
                elif getattr(result, "dtype", None) == jax.dtypes.float0:  # An integer's gradient.
                    restorers[index] = lambda flags: np.zeros(flags.shape, jax.dtypes.float0)
            return results

        flat.__name__ = name = getattr(self._function, "__name__", "function")
        types = [
            jax.ShapeDtypeStruct(shape, dtype, weak_type=weak)
            for shape, dtype, weak in signature.types
        ]
        traced = jax.jit(flat, keep_unused=True, donate_argnums=signature.donated).trace(*types)
        if len(traced.jaxpr.in_avals) > len(types):
            raise _ClosesOverTracerError(f"{name} closes over a tracer", UNSUPPORTED)
        for constant in traced.jaxpr.consts:
            self._refuse_reference(constant)
        text = _lower(traced, name)
        defaults: dict[str, Any] = {"name": f"<{name.strip('<>')}>", "device": signature.device}
        return _Program(compile(text, **defaults | self._options), result_trees[-1], restorers)


@overload
def jit(function: Callable[..., Any], /, **options: Any) -> Jitted: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    static_argnums: int | Iterable[int] = (),
    static_argnames: str | Iterable[str] = (),
    donate_argnums: int | Iterable[int] = (),
    donate_argnames: str | Iterable[str] = (),
    max_shapes: int = MAX_SHAPES,
    **options: Any,
) -> Any:
    """As jax.jit, but Shunt compiles the function. Other options are those of `compile`."""

    def wrap(function: Callable[..., Any]) -> Jitted:
        static = _argument_keys(function, static_argnums, static_argnames)
        donated = _argument_keys(function, donate_argnums, donate_argnames)
        return Jitted(function, static, donated, max_shapes, options)

    return wrap if function is None else wrap(function)
