"""The memory and the disk that a training needs, from the model's size alone."""

from socgym.models.settings import BackendSettings
from socgym.models.sizes import BYTES, Size
from socgym.trainers.settings import TrainSettings

TOKENS_AN_EXAMPLE, _REPLY_TOKENS = 1024, 256
_OPTIMIZER_BYTES = 12
"""For each tuned weight: a float32 copy, and Adam's two moments."""


def tuned_weights(size: Size, settings: TrainSettings) -> float:
    lora = settings.lora_arguments()
    return size.in_an_adapter(lora["r"], settings.top_layers) if lora else size.parameters


def bytes_to_train(size: Size, settings: TrainSettings, backend: BackendSettings) -> tuple[float, float]:
    """On each device, and what is offloaded to each node's main memory."""
    ranks, tuned, is_whole = (
        settings.nodes * settings.gpus_per_node,
        tuned_weights(size, settings),
        settings.lora is None,
    )
    each = 4 if is_whole and not settings.zero else BYTES[backend.dtype]
    has_reference = is_whole and "dpo" in settings.method
    weights = each * size.parameters * (1 + has_reference) / (ranks if settings.zero == 3 else 1)
    state = tuned * (each + _OPTIMIZER_BYTES - 4 * (each == 4)) / (ranks if settings.zero else 1)
    moved = settings.offload * (state + weights * (settings.zero == 3))
    gathered = 2 * each * (size.head + size.parameters / size.layers) * (settings.zero == 3)
    return weights + state - moved + gathered + _activations(size, settings, backend), moved * settings.gpus_per_node


def _activations(size: Size, settings: TrainSettings, backend: BackendSettings) -> float:
    """A GPU keeps each block's input and computes the rest again. A processor keeps all of the blocks that it tunes."""
    examples: int = settings.trl_arguments()["per_device_train_batch_size"] * (1 + ("dpo" in settings.method))
    in_a_block, tuned_blocks = (
        4 * size.inner + 10 * size.hidden,
        size.layers * (settings.top_layers if settings.lora is not None else 1),
    )
    kept = tuned_blocks * in_a_block if backend.device == "cpu" else size.layers * size.hidden + 2 * in_a_block
    return examples * (TOKENS_AN_EXAMPLE * kept * BYTES[backend.dtype] + 12 * _REPLY_TOKENS * size.vocabulary)


def bytes_on_disk(size: Size, settings: TrainSettings, backend: BackendSettings) -> float:
    """The result, and a checkpoint with the optimizer's state."""
    return tuned_weights(size, settings) * (2 * (BYTES[backend.dtype] if settings.zero else 4) + _OPTIMIZER_BYTES)
