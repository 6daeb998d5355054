"""Random two-layer models whose tokenizers have the traps of the real families."""

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
HEADERS = (
    "{{ bos_token }}{{ date_string if date_string is defined else strftime_now('%f') }}"
    "{% for m in messages %}<|header|>{{ m.role }}\n\n{{ m.content }}<|eot|>{% endfor %}"
    "{% if add_generation_prompt %}<|header|>assistant\n\n{% endif %}"
)


def save_tiny_model(family, folder, **changes):
    import torch
    import transformers

    # In both, the turn ends with a token other than EOS. Llama adds BOS by itself and has no padding token.
    tokenizer = _tokenizer(adds_bos=family == "llama")
    tokenizer.chat_template = HEADERS if family == "llama" else CHATML
    if family != "llama":
        tokenizer.pad_token = tokenizer.eos_token
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = transformers.AutoConfig.for_model(
        family,
        **sizes | {"num_key_value_heads": 2, "max_position_embeddings": 2048, "initializer_range": 0.2} | changes,
        vocab_size=len(tokenizer) + 7,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_adapter(name, folder, seed=0, **options):
    import torch
    import transformers
    from peft import LoraConfig, get_peft_model

    torch.manual_seed(seed)
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tuned = get_peft_model(model, LoraConfig(target_modules="all-linear", task_type="CAUSAL_LM", **options))
    tuned.save_pretrained(folder)
    return tuned


def _tokenizer(adds_bos):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
    from transformers import PreTrainedTokenizerFast

    from tests.support import prompt_for

    control = ["<|bos|>", "<|eos|>", "<|header|>", "<|eot|>", "<|im_start|>", "<|im_end|>"]
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    # Without the options' names, each of them takes several tokens.
    text = prompt_for().messages[0]["content"].replace("Cooperate", "").replace("Defect", "")
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=500, special_tokens=control, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([text], trainer)
    if adds_bos:
        tokenizer.post_processor = processors.TemplateProcessing(single="<|bos|> $A", special_tokens=[("<|bos|>", 0)])
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<|bos|>", eos_token="<|eos|>")
