"""The compiled engine: C, the Cython that calls it, and what prepares their inputs."""
