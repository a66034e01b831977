from ..batch.predict import predict

__all__ = ["predict"]
