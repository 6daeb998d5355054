"""The memory in which a model plays."""

from socgym.models.settings import BackendSettings
from socgym.models.sizes import BYTES, GB, Size

CUDA_ITSELF = 1 * GB
_VLLM_AT_WORK, _LEAST_VLLM_CACHE = 3 * GB, 4 * GB
_OUTPUTS_A_PASS, _TOKENS_A_PASS = 96, 1536


def bytes_to_play(size: Size, settings: BackendSettings) -> float:
    each = BYTES[settings.dtype]
    exact_head = 4 * size.head * (each < 4)
    at_work = 12 * _OUTPUTS_A_PASS * size.vocabulary + each * _TOKENS_A_PASS * (4 * size.inner + 8 * size.hidden)
    return each * size.parameters + exact_head + (settings.cache_mb << 20) + at_work


def bytes_for_vllm(size: Size, settings: BackendSettings) -> float:
    """On each of its GPUs. It refuses to start unless its cache holds one whole context."""
    each, own = BYTES[settings.dtype], settings.vllm
    one_context = 1.1 * each * size.cached_by_a_token * (own.max_model_len or size.context)
    cache = max(settings.cache_mb << 20, one_context, _LEAST_VLLM_CACHE)
    return (each * size.parameters + cache) / own.tensor_parallel_size + _VLLM_AT_WORK
