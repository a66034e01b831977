"""Clear errors for weights that are damaged, or belong to another architecture."""

from thinc.api import Model


class CheckedModel(Model):
    """A model that loads only what a model of the same name saved."""

    def from_bytes(self, bytes_data: bytes) -> Model:
        try:
            return super().from_bytes(bytes_data)
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            raise unreadable(self.name, error.__cause__ or error) from error

    def from_dict(self, msg: dict) -> Model:
        # thinc would take any file that has as many layers.
        if (name := msg["nodes"][0]["name"]) != self.name:
            raise ValueError(f"found {name}")
        return super().from_dict(msg)


def unreadable(name: str, cause: BaseException) -> ValueError:
    return ValueError(
        f"Cannot load the weights of {name}: the file is damaged, or was saved "
        f"by another architecture or a later spacy_neuralcls ({cause})."
    )
