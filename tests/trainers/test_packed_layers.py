import platform

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from socgym.models.local.packed_linear import pack_frozen_layers


def test_an_adapter_on_packed_layers_can_be_disabled(llama):
    lora = LoraConfig(r=4, target_modules="all-linear", init_lora_weights=False)
    base, tokens = AutoModelForCausalLM.from_pretrained(llama, dtype=torch.float32), torch.arange(3, 15)[None]
    untuned, model = base(input_ids=tokens).logits, get_peft_model(base, lora)
    pack_frozen_layers(base.base_model, training=True)
    with model.disable_adapter():
        torch.testing.assert_close(model(input_ids=tokens).logits, untuned, atol=1e-4, rtol=0)
    assert (model(input_ids=tokens).logits - untuned).abs().max() > 0.1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernels are for x86")
def test_products_in_8_bits_and_their_gradients_are_within_a_few_per_cent_despite_outliers():
    torch.manual_seed(0)
    layer, rows, gradient = (
        torch.nn.Linear(192, 128).requires_grad_(False),
        torch.randn(2, 9, 192),
        torch.randn(2, 9, 128),
    )
    rows[:, :, 5] *= 50
    rows[0, 0] *= 1000
    exact = layer(rows), gradient @ layer.weight
    pack_frozen_layers(layer, training=True, allow_int8=True)
    (product := layer(rows.requires_grad_())).backward(gradient)
    for found, wanted in zip((product, rows.grad), exact, strict=True):
        assert 1e-4 < ((found - wanted).norm(dim=-1) / wanted.norm(dim=-1)).max() < 0.03


def test_packed_layers_give_pefts_gradients(tiny_model):
    gradients = []
    for packed in (False, True):
        torch.manual_seed(0)
        lora = LoraConfig(r=4, lora_alpha=12, target_modules="all-linear", init_lora_weights=False)
        model = get_peft_model(AutoModelForCausalLM.from_pretrained(tiny_model, dtype=torch.float32), lora)
        if packed:
            pack_frozen_layers(model.get_base_model().base_model, training=True)
            if not any(hasattr(layer, "packed") for layer in model.modules()):
                pytest.skip("this processor has no packed kernels")
        tokens = torch.arange(3, 27).view(2, 12)
        model(input_ids=tokens, labels=tokens).loss.backward()
        gradients.append(torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad]))
    assert (gradients[0] - gradients[1]).norm() < 1e-4 * gradients[0].norm()
