"""The bodies of requests and responses, and the limits on them."""

import json
from typing import Annotated, Any

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..messages import listed
from ..models.features import attach_features
from ..models.model import MAX_TEXT_CHARS, Model
from ..runtime.feature_columns import find_word
from .served import Reloader

MAX_BODY_BYTES = 4 * 2**20
MAX_TEXTS = 10_000
EXPECTED = 'Expected {"texts": ["a text", ...]}'
FEATURES = 'Expected "features" to be a list of an object for each text'
QUERY = (
    "The query may have top_k, a whole number from 1, and threshold, a probability "
    "from 0 to 1. Each may be given once, and nothing else."
)
TOO_LARGE = f"The limit is {MAX_BODY_BYTES:,} bytes a request."


class UnreadBody(HTTPException):
    """A refusal of a request that the client is still sending."""


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: Annotated[list[str], Field(max_length=MAX_TEXTS, fail_fast=True)]
    features: Annotated[
        list[dict[str, str | float | bool | None]] | None,
        Field(description="For each text, its value in each of the model's columns."),
    ] = None


class Query(BaseModel):
    """The query parameters of a prediction."""

    model_config = ConfigDict(extra="forbid")

    top_k: Annotated[
        int | None, Field(ge=1, description="Add this many of the likeliest labels.")
    ] = None
    threshold: Annotated[
        float | None, Field(ge=0, le=1, description="Replaces the model's thresholds.")
    ] = None


class Candidate(BaseModel):
    label: str
    probability: float


class Labels(BaseModel):
    """The labels that apply, likeliest first. There are none where it abstains."""

    labels: list[str]
    confidence: float
    top: Annotated[
        list[Candidate],
        Field(description="With top_k, the likeliest labels whatever the thresholds."),
    ] = []


class Numbers(BaseModel):
    """The numbers that a regression model predicts."""

    values: dict[str, float]


class Predictions(BaseModel):
    predictions: list[Labels] | list[Numbers]


class Refusal(BaseModel):
    detail: str


class Description(BaseModel):
    """What training did not record is null."""

    task: str
    labels: list[str]
    thresholds: dict[str, float]
    precision: float | None
    none_label: str | None
    feature_columns: list[str]
    trained_at: str | None
    trained_by: str | None
    rows: int | None
    score_name: str | None
    dev_score: float | None
    unmeasured: bool
    sha256: str | None
    loaded_at: str


def read_query(request: Request, reloader: Reloader) -> dict[str, Any]:
    """Read the query as keywords of `Model.predict`, or raise an `HTTPException`."""
    if not request.scope["query_string"]:
        return {}
    given = request.query_params
    if len(given) < len(given.multi_items()):
        raise HTTPException(422, QUERY)
    try:
        asked = Query.model_validate(dict(given)).model_dump(exclude_none=True)
    except ValidationError:
        raise HTTPException(422, QUERY) from None
    if asked and reloader.current.is_regression:
        cause = "This model predicts numbers, so it takes no top_k or threshold."
        raise HTTPException(422, cause)
    return asked


async def read_texts(request: Request, reloader: Reloader) -> list[str]:
    """Read a request's texts, or raise an `HTTPException` that quotes none of it."""
    try:
        value = json.loads(await _read_body(request))
    except RecursionError:
        raise HTTPException(400, f"{EXPECTED}, but it is nested too deeply.") from None
    except ValueError:
        raise HTTPException(400, f"{EXPECTED}, but it is not valid JSON.") from None
    try:
        body = Texts.model_validate(value)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if first["loc"][:1] == ("features",):
            raise HTTPException(422, f"{FEATURES}, of strings and numbers.") from None
        if first["type"] == "too_long":
            raise HTTPException(413, f"The limit is {MAX_TEXTS:,} texts.") from None
        cause = f"{EXPECTED}: a list of strings, and no other key."
        if isinstance(value, dict) and value.keys() & Query.model_fields.keys():
            cause += " Give top_k and threshold in the query, as in /predict?top_k=3."
        raise HTTPException(422, cause) from None
    if max(map(len, body.texts), default=0) > MAX_TEXT_CHARS:
        raise HTTPException(413, f"The limit is {MAX_TEXT_CHARS:,} characters a text.")
    return _with_features(body, reloader.current.model)


def _with_features(body: Texts, model: Model) -> list[str]:
    """Check the feature columns here, so that a bad one fails no other request."""
    texts, rows, names = body.texts, body.features or [], model.feature_columns
    if not names and rows:
        raise HTTPException(422, f"{EXPECTED}: this model has no feature columns.")
    if not names:
        return texts
    if len(rows) != len(texts) or any(x not in row for row in rows for x in names):
        cause = f"{FEATURES}, with the keys {listed(names)}. A value may be null."
        raise HTTPException(422, cause)
    for i, row in enumerate(rows):
        if name := find_word(model.columns, row):
            raise HTTPException(422, f"In features[{i}], {name!r} must be a number.")
    return attach_features(texts, rows, names)


async def _read_body(request: Request) -> bytearray:
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    # A chunked body has no length, so it is measured as it comes.
    while max(size, len(body)) <= MAX_BODY_BYTES:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The request was cut short.")
        body += message.get("body", b"")
        if not message.get("more_body"):
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(413, TOO_LARGE)
            return body
    raise UnreadBody(413, TOO_LARGE)
