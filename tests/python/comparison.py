import torch
from torch.utils._pytree import tree_leaves


def assert_same(got, wanted, share=2e-5):
    """Values within that share of the largest, and the same types and strides."""
    for ours, theirs in zip(tree_leaves(got), tree_leaves(wanted), strict=True):
        if not isinstance(theirs, torch.Tensor):
            assert ours == theirs
            continue
        largest = theirs.double().nan_to_num(0, 0, 0).abs().max().item() if theirs.numel() else 0
        exact = not theirs.is_floating_point()
        torch.testing.assert_close(
            ours, theirs, rtol=0, atol=0 if exact else share * max(largest, 1e-3), equal_nan=True
        )
        axes = [axis for axis, size in enumerate(theirs.shape) if size > 1]
        assert [ours.stride(axis) for axis in axes] == [theirs.stride(axis) for axis in axes]


def compiled(model, **settings):
    return torch.compile(model, backend="epifuse", **settings)


def check(model, *inputs, share=2e-5, **settings):
    assert_same(compiled(model, **settings)(*inputs), model(*inputs), share)
