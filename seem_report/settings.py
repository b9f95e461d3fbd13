"""The one record of a method's settings, and the one place that looks for them."""

import numbers
from typing import Any, NamedTuple

from seem import Learner, LogisticRegression

_SHORT_NAMES = {
    "LogisticRegression": "lr",
    "SoftmaxRegression": "softmax",
    "LinearSVM": "svm",
    "CART": "cart",
}


class Settings(NamedTuple):
    """The JSON gives every method a learner and a k. A heading names only those in use."""

    learner: str = "lr"
    k: int = 10
    partners: int | None = None
    in_use: tuple[str, ...] = ()


def settings_of(model: Any, defaults: Settings) -> Settings:
    own: dict[str, Any] = {}
    inner = getattr(model, "method", model)  # KRAM's learner is its method's, or BR's if it is None
    for part in (inner, model):
        if part is None or hasattr(part, "learner"):
            learner = getattr(part, "learner", None)
            own["learner"] = learner_name(LogisticRegression if learner is None else type(learner))
    for name in ("k", "partners"):
        if isinstance(count := getattr(model, name, None), numbers.Integral):
            own[name] = int(count)
    in_use = [name for name in own if name != "k" or getattr(model, "uses_k", True)]
    return defaults._replace(**own, in_use=tuple(in_use))


def learner_name(kind: type) -> str:
    """Ours go by their names on the command line."""
    name = kind.__name__
    return _SHORT_NAMES.get(name, name) if issubclass(kind, Learner) else name
