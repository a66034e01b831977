from ..batch.predict_folder import predict_folder

__all__ = ["predict_folder"]
