"""Well-known models, each as a function of tensors with its inputs."""

from collections.abc import Callable
from typing import Any

import torch
import transformers

TOKENS = 128
PROMPT_TOKENS = 32
NEW_TOKENS = 16
NAMES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "bert": "google-bert/bert-base-uncased",
    "vit": "google/vit-base-patch16-224",
    "resnet50": "microsoft/resnet-50",
    "gpt2": "openai-community/gpt2",
    "llama": "",
}
LLAMA = {
    "num_hidden_layers": 4,
    "hidden_size": 768,
    "intermediate_size": 2048,
    "num_attention_heads": 12,
    "num_key_value_heads": 4,
    "vocab_size": 8000,
}


def load(name: str) -> Any:
    torch.manual_seed(0)
    if name == "llama":
        return transformers.LlamaForCausalLM(transformers.LlamaConfig(**LLAMA, use_cache=False)).eval()
    kinds = {
        "gpt2": "AutoModelForCausalLM",
        "vit": "AutoModelForImageClassification",
        "resnet50": "AutoModelForImageClassification",
    }
    return getattr(transformers, kinds.get(name, "AutoModel")).from_pretrained(NAMES[name]).eval()


def inputs_of(name: str, batch: int) -> tuple[torch.Tensor, ...]:
    torch.manual_seed(1)
    if name in ("vit", "resnet50"):
        return (torch.randn(batch, 3, 224, 224),)
    ids = torch.randint(1000, 8000, (batch, PROMPT_TOKENS if name == "gpt2" else TOKENS))
    return ids, torch.ones_like(ids)


def runner(name: str, model: Any, forward: Callable[..., Any]) -> Callable[..., torch.Tensor]:
    """`forward` stands in for the model's own. GPT-2 generates, and gives the logits of each step."""

    def generate(ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        model.forward = forward
        try:
            options = {
                "max_new_tokens": NEW_TOKENS,
                "min_new_tokens": NEW_TOKENS,
                "do_sample": False,
                "pad_token_id": 0,
            }
            result = model.generate(
                ids, attention_mask=mask, output_logits=True, return_dict_in_generate=True, **options
            )
        finally:
            del model.forward
        return torch.stack(result.logits)

    return generate if name == "gpt2" else lambda *inputs: forward(*inputs)[0]
