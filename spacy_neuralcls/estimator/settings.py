"""The estimators' own parameters, as changes to the plan and the config of `train`."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

from thinc.api import Config

from ..data.dataset import Dataset
from ..data.split import subset
from ..messages import Report, check_count, check_type
from ..training import schedule
from ..training.config import initialize_block
from ..training.options import TrainingOptions
from ..training.plan import Plan, make_plan


def plan_without_folds(data: Dataset, asked: TrainingOptions, report: Report) -> Plan:
    """Plan a single run. Few rows are all learned, unless thresholds need some."""
    said: list[str] = []
    plan = make_plan(data, asked, said.append, few_rows=0)
    needs_dev = asked.precision or asked.none_label or data.options.feature_columns
    whole = replace(plan, splits=(data, subset(data, [])))
    # Only from a solved last layer do the usual steps and blend suit most data.
    if not needs_dev and initialize_block(plan.config()).get("solve_output"):
        return whole
    for line in said:
        report(line)
    return plan


def tuned_config(plan: Plan, params: dict[str, Any]) -> Config:
    """Make the plan's config, with the settings that an estimator's user has chosen."""
    config = plan.config()
    training = config["training"]
    if (dropout := params["dropout"]) is not None:
        check_type("dropout", dropout, Real, "a number")
        training["dropout"] = float(dropout)
    if (rate := params["learn_rate"]) is not None:
        if not (isinstance(rate, Real) and 0 < float(rate) < math.inf):
            raise ValueError(f"learn_rate must be above 0, but is {rate!r}.")
        training["optimizer"]["learn_rate"] = float(rate)
    if params["max_steps"] is not None:
        steps = check_count("max_steps", params["max_steps"])
        # The last step must be one that is evaluated.
        parts = max(n for n in range(1, schedule.EVALUATIONS + 1) if steps % n == 0)
        frequency = steps // parts if plan.splits[1].docs else steps
        patience = schedule.PATIENCE * frequency
        training.update(max_steps=steps, eval_frequency=frequency, patience=patience)
    return config
