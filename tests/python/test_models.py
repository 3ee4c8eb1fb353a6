"""Models against eager: small ones with random weights, or with EPIFUSE_WHOLE_MODELS=1 the published ones."""

import os
import sys
from pathlib import Path

import pytest
import transformers

from comparison import assert_same, compiled

sys.path.append(str(Path(__file__).parents[2] / "tools/pytorch"))
import models

SMALL = {"num_hidden_layers": 2, "hidden_size": 64, "num_attention_heads": 4}
SMALL_MODELS = {
    "bert": lambda: transformers.BertModel(transformers.BertConfig(**SMALL, intermediate_size=128)),
    "vit": lambda: transformers.ViTForImageClassification(transformers.ViTConfig(**SMALL, intermediate_size=128)),
    "resnet50": lambda: transformers.ResNetForImageClassification(
        transformers.ResNetConfig(depths=[2], hidden_sizes=[128])
    ),
    "gpt2": lambda: transformers.GPT2LMHeadModel(transformers.GPT2Config(**SMALL)),
    "llama": lambda: transformers.LlamaForCausalLM(
        transformers.LlamaConfig(**models.LLAMA | SMALL | {"num_key_value_heads": 2})
    ),
}
ARE_WHOLE = bool(os.environ.get("EPIFUSE_WHOLE_MODELS"))


@pytest.mark.parametrize("name", models.NAMES if ARE_WHOLE else SMALL_MODELS)
def test_agrees_with_eager(name):
    model = models.load(name) if ARE_WHOLE else SMALL_MODELS[name]().eval()
    inputs = models.inputs_of(name, 2)
    if len(inputs) > 1:
        inputs[1][0, :5] = 0
    ours, theirs = (models.runner(name, model, forward) for forward in (compiled(model.forward), model.forward))
    assert_same(ours(*inputs), theirs(*inputs), 1e-4)
