"""Prints PyTorch's embeddings of the lines of its input, as `minilm --embeddings` prints its own."""

import sys

import torch
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"

if __name__ == "__main__":
    batch = AutoTokenizer.from_pretrained(MODEL)(sys.stdin.read().splitlines(), padding=True, return_tensors="pt")
    with torch.no_grad():
        tokens = AutoModel.from_pretrained(MODEL)(**batch).last_hidden_state
    for vector in torch.nn.functional.normalize((tokens * batch["attention_mask"][..., None]).sum(1)):
        print(*(f"{x:.6f}" for x in vector.tolist()))
