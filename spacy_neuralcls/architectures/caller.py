"""Which component is calling a model. The stock ones do not say."""

import inspect

from spacy.pipeline import TrainablePipe
from thinc.api import Model


def calling_pipe(model: Model, method: str) -> TrainablePipe | None:
    """The component that holds `model`, if this thread is inside its `method`."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == method:
            pipe = frame.f_locals.get("self")
            if isinstance(pipe, TrainablePipe) and model in pipe.model.walk():
                return pipe
    return None
