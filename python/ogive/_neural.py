"""Neural processes."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from . import _columns, _core
from ._columns import Reading, names
from ._model import Model, Path, seed_of, whole
from ._pictures import album
from ._posterior import Posterior, inputs_of
from ._runner import Runner
from ._tasks import as_matrices


class NeuralProcess:
    """Learn from many functions to predict a new one from a few of its values, with no further training.

    Parameters
    ----------
    model
        ``"convcnp"``, ``"attncnp"`` or ``"cnp"``.
    **options
        Any of the options of `train` from ``checkpoint`` on, as its defaults.
    """

    def __init__(self, model: str = "convcnp", **options: Any) -> None:
        self.model = model
        self.options = _known(options)
        self._model: Model | None = None

    def __repr__(self) -> str:
        if self._model is None:
            return f"<NeuralProcess {self.model}, untrained>"
        info = self._model.info
        columns = f"{', '.join(info['x'] + info['covariates'])} -> {', '.join(info['y'])}"
        mapping = f"{info['pictures']} pictures" if "pictures" in info else columns
        return f"<NeuralProcess {self.model}: {mapping}, {info['parameters']:,} parameters>"

    def train(
        self,
        data: Any = None,
        x: Any = None,
        y: Any = None,
        group: str | None = None,
        *,
        covariates: Any = None,
        prior: str | None = None,
        tasks: Iterable[Any] | None = None,
        images: Any = None,
        **options: Any,
    ) -> NeuralProcess:
        """Train on one source of functions, and return this process.

        Parameters
        ----------
        data, x, y, group, covariates
            A frame of series or maps, and the roles of its columns, as for `fill`.
        prior
            The name of a prior, such as ``"rbf"`` or ``"sawtooth"``.
        tasks
            A generator, which may be endless, or any other iterable. One that ends is repeated. Each task is
            ``(x, y)``, which is split at random, or ``(x_context, y_context, x_target, y_target)``. Each array has
            a row for each point. A generator may also be passed as ``data``.
        images
            A folder of pictures, an IDX file, or pictures as `inpaint` takes them.
        checkpoint
            As on the command line. It is refused with ``tasks``, because a stream cannot be rewound.
        preset, steps, batch_size, components, size, range, missing, dates, decimal
            As on the command line.
        seed, threads, device, quiet
            As on the command line.
        """
        from ._frames import Frame

        options = self.options | _known(options)
        call = _call(self.model, options)
        if sum(source is not None for source in (data, prior, tasks, images)) != 1:
            raise ValueError("train takes exactly one of data, prior, tasks and images")
        if isinstance(data, Iterator | list):
            tasks = data
        if tasks is not None:
            core = _core.train_on_tasks(_runner(options), as_matrices(tasks, call["seed"]), call)
        elif images is not None:
            core = _core.train_on_images(_runner(options), album(images), whole("size", options.get("size")), call)
        elif prior is not None:
            core = _core.train_on_prior(_runner(options), prior, call)
        elif x is None or y is None:
            raise ValueError("name the frame's inputs with x=, and its values with y=")
        else:
            roles = (names(x), names(y), names(covariates), group)
            wanted = [*roles[0], *roles[1], *roles[2], *names(group)]
            table = _reading(options).table("the frame", _columns.of_frame(Frame(data, wanted).data, wanted))
            core = _core.train(_runner(options), table, roles, _columns.ranges(options.get("range")), call)
        self._model, self.options = Model(core), options
        return self

    def condition(self, x: Any = None, y: Any = None) -> Posterior:
        """The posterior given some observations. The process itself does not change.

        Pass arrays ``x`` and ``y``, or one frame with the model's columns, which may hold several groups. With
        neither, the result is the model's prior.
        """
        model, options = self._fitted(), self.options
        if x is not None and y is None and _columns.as_frame(x) is None:
            raise ValueError("condition takes x and y, or one frame that holds both")
        context = None if x is None else inputs_of(model, x, model.info["y"] if y is None else ())
        if context is not None and y is not None:
            context = [column for column in context if column.name not in model.info["y"]]
            context += _columns.by_position(y, model.info["y"], "y")
        return Posterior(model, context, _columns.ranges(options.get("range")), _reading(options), _runner(options))

    def evaluate(
        self,
        *,
        prior: str | None = None,
        images: Any = None,
        tasks: int | None = None,
        size: int | None = None,
        joint: bool = False,
        seed: int = 0,
    ) -> dict[str, Any]:
        """What ``ogive evaluate --json`` prints for a prior or for pictures. `Posterior.evaluate` scores a frame."""
        runner, model, count = _runner(self.options), self._fitted().core, whole("tasks", tasks)
        if (prior is None) == (images is None):
            raise ValueError("evaluate takes exactly one of prior and images")
        if prior is not None:
            facts = _core.evaluate_prior(runner, model, prior, 1000 if count is None else count, joint, seed_of(seed))
        else:
            count = sys.maxsize if count is None else count
            facts = _core.evaluate_images(
                runner, model, album(images), whole("size", size), count, joint, seed_of(seed)
            )
        return dict(json.loads(facts))

    def save(self, path: Path) -> None:
        """Write the model file, which `ogive.load` and the command line both read."""
        self._fitted().core.save(path)

    def info(self) -> dict[str, Any]:
        """What ``ogive info --json`` prints."""
        return dict(self._fitted().info)

    def _fitted(self) -> Model:
        if self._model is None:
            raise ValueError("this NeuralProcess is not trained yet. Call train first")
        return self._model

    @classmethod
    def _holding(cls, model: Model) -> NeuralProcess:
        process = cls(model.info["model"])
        process._model = model
        return process


_OPTIONS = (
    "preset steps batch_size components size checkpoint range missing dates decimal seed threads device quiet".split()
)


def _known(options: dict[str, Any]) -> dict[str, Any]:
    """The options, where scikit-learn's name for the seed will also do."""
    options = {"seed" if name == "random_state" else name: value for name, value in options.items()}
    for name in options.keys() - set(_OPTIONS):
        raise TypeError(f"there is no option {name!r}. The options are {', '.join(_OPTIONS)}")
    return options


def _call(model: str, options: dict[str, Any]) -> dict[str, Any]:
    if options.get("preset") not in (None, "reference"):
        raise ValueError(f"the only preset is 'reference', not {options['preset']!r}")
    counts = {name: whole(name, options.get(name)) for name in ("steps", "batch_size", "components")}
    return {
        "model": model,
        "reference": "reference" == options.get("preset"),
        "checkpoint": options.get("checkpoint"),
        "seed": seed_of(options.get("seed", 0)),
        **counts,
    }


def _runner(options: dict[str, Any]) -> Runner:
    return Runner(options.get("threads"), options.get("quiet", False), options.get("device", "cpu"))


def _reading(options: dict[str, Any]) -> Reading:
    return Reading(options.get("missing"), options.get("dates"), options.get("decimal"))
