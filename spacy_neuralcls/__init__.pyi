from .data.options import ReadOptions as ReadOptions
from .estimator import TextClassifier as TextClassifier
from .estimator import TextEmbedder as TextEmbedder
from .estimator import TextRegressor as TextRegressor
from .models.loading import load as load
from .models.model import Model as Model
from .training.options import TrainingOptions as TrainingOptions
from .workflows.audit import audit as audit
from .workflows.compare import compare as compare
from .workflows.convert import convert as convert
from .workflows.diff import diff as diff
from .workflows.distill import distill as distill
from .workflows.evaluate import evaluate as evaluate
from .workflows.explain import explain as explain
from .workflows.export import export as export
from .workflows.init_config import init_config as init_config
from .workflows.make_vectors import make_vectors as make_vectors
from .workflows.parse import parse as parse
from .workflows.predict import predict as predict
from .workflows.predict_folder import predict_folder as predict_folder
from .workflows.pretrain import pretrain as pretrain
from .workflows.select import select as select
from .workflows.serve import serve as serve
from .workflows.shrink import shrink as shrink
from .workflows.suggest import suggest as suggest
from .workflows.train import train as train

__version__: str
