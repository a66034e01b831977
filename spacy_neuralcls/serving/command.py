"""`neuralcls serve`, which the serving install has too."""

from typing import Annotated

from typer import Argument, Option

from .server import HOST, PORT, serve


def serve_command(
    model: Annotated[
        str, Argument(help="A model.ncls file, or a trained model's folder.")
    ],
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = HOST,
    port: Annotated[int, Option(help="The port, or 0 for any that is free.")] = PORT,
    threads: Annotated[
        int, Option(min=1, help="How many threads the engine uses for a large request.")
    ] = 1,
) -> None:
    """Answer POST /predict over HTTP, and take a new model when its file changes."""
    serve(model, host=host, port=port, threads=threads)
