"""Lets vLLM's CUDA wheel serve on a processor, for tests: plain torch in place of four compiled kernels.

It sets private names of one vLLM version. The server, scheduler, prefix cache, sampler and LoRA stay vLLM's own, and
its Triton kernels are interpreted.
"""

from itertools import pairwise

import torch


def platform():
    return "vllm.platforms.cpu.CpuPlatform"


def map_slots(starts, positions, block_table, slots, block_size):
    for request, (first, end) in enumerate(pairwise(starts.tolist())):
        own = positions[first:end]
        slots[first:end] = block_table[request, own // block_size].long() * block_size + own % block_size


def write_cache(keys, values, key_cache, value_cache, slots, *_, **__):
    slots = slots[: len(keys)]
    used, block_size = slots >= 0, key_cache.shape[2]
    for cache, fresh in ((key_cache, keys), (value_cache, values)):
        cache[slots[used] // block_size, :, slots[used] % block_size] = fresh[used]


def attend(query, key_cache, value_cache, output, query_start_loc, seq_lens, scale, block_table, **_):
    block_size = key_cache.shape[2]
    for request, (first, end) in enumerate(pairwise(query_start_loc.tolist())):
        places = torch.arange(int(seq_lens[request]))
        blocks, offsets = block_table[request, places // block_size].long(), places % block_size
        heads_first = [
            t.transpose(0, 1)[None]
            for t in (query[first:end], *(c[blocks, :, offsets] for c in (key_cache, value_cache)))
        ]
        causal = places <= places[first - end :, None]
        result = torch.nn.functional.scaled_dot_product_attention(*heads_first, causal, scale=scale, enable_gqa=True)
        output[first:end] = result[0].transpose(0, 1)


def keep_likeliest(logits, k, p):
    from vllm.v1.sample.ops.topk_topp_sampler import apply_top_k_top_p_pytorch

    apply_top_k_top_p_pytorch(logits, k, p)


def install():
    from triton.runtime import interpreter
    from vllm import _cpu_ops

    # Triton's interpreter leaves the grammar's mask in whole numbers, which it then refuses.
    store = interpreter._interpreter.store
    interpreter._interpreter.store = lambda places, values, mask: store(places, values, mask.astype(bool))

    compiled = torch.ops._C
    compiled.compute_slot_mapping_kernel_impl = map_slots
    compiled.cpu_topk_topp_exact = keep_likeliest
    compiled.init_cpu_memory_env = lambda _: None
    compiled.silu_and_mul = None  # looked up, and never called with custom ops off
    _cpu_ops.cpu_attn_get_scheduler_metadata = lambda **_: None
    _cpu_ops.cpu_attn_reshape_and_cache = write_cache
    _cpu_ops.cpu_attention_with_kv_cache = attend
