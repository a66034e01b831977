"""The Jinja2 environment, in which every value is escaped."""

import functools

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...messages import printable
from ...wording import percent, shorten


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "printable": printable,
        "shorten": shorten,
        "thousands": "{:,}".format,
    }
    return environment
