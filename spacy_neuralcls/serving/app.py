"""The routes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from prometheus_client.exposition import choose_encoder
from starlette.routing import Route

from .. import __version__
from .batching import Batcher
from .connections import EarlyRefusal
from .metrics import Metrics
from .schemas import (
    Description,
    Predictions,
    Query,
    Refusal,
    Texts,
    UnreadBody,
    read_query,
    read_texts,
)
from .served import Reloader

REFUSALS = {
    400: "The body is not valid JSON, or is nested too deeply.",
    413: "The body, the number of texts or one text is over its limit.",
    422: "The JSON has another shape, or a query parameter is unknown or bad.",
}


def make_app(reloader: Reloader) -> FastAPI:
    batcher, metrics = Batcher(reloader), Metrics(reloader)

    @asynccontextmanager
    async def watching(_: FastAPI) -> AsyncIterator[None]:
        task = asyncio.create_task(reloader.watch())
        yield
        task.cancel()

    # FastAPI's pages of documentation would load their scripts from another host.
    app = FastAPI(
        title="neuralcls",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=watching,
    )
    app.add_exception_handler(UnreadBody, lambda _, error: EarlyRefusal(error))
    body = {"application/json": {"schema": Texts.model_json_schema()}}
    parameters = [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in Query.model_json_schema()["properties"].items()
    ]

    @app.post(
        "/predict",
        response_model=Predictions,
        responses={
            k: {"model": Refusal, "description": v} for k, v in REFUSALS.items()
        },
        # The body is read here and not by FastAPI, which would set no limit.
        openapi_extra={
            "requestBody": {"required": True, "content": body},
            "parameters": parameters,
        },
    )
    async def predict(request: Request) -> Response:
        """A prediction for each text, in order."""
        start, status = time.perf_counter(), 500
        try:
            texts = await read_texts(request, reloader)
            predictions = await batcher.predict(texts, read_query(request, reloader))
            status = 200
        except HTTPException as error:
            status = error.status_code
            raise
        finally:
            metrics.statuses[status] += 1
            metrics.latency.observe(time.perf_counter() - start)
        content = json.dumps({"predictions": predictions})
        return Response(content, media_type="application/json")

    # FastAPI's route gives the schema. A plain one costs less for each request.
    app.router.routes.insert(0, Route("/predict", predict, methods=["POST"]))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """It answers once a model is loaded."""
        return {"status": "ok"}

    @app.get("/model", response_model=Description)
    async def model() -> Any:
        """The model that is being served."""
        return reloader.current.description

    @app.get("/metrics", response_class=Response)
    async def prometheus(request: Request) -> Response:
        """Requests and drift, in the format of Prometheus that is asked for."""
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(metrics.registry), media_type=media_type)

    return app
