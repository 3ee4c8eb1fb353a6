"""torch.compile(backend="epifuse"): what it fuses, and what it must keep of eager's behaviour."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.nn import functional

import epifuse
from comparison import assert_same, check, compiled
from epifuse.pytorch import constants, segments


class Block(nn.Module):
    def __init__(self, width=32):
        super().__init__()
        self.gate, self.up, self.down = nn.Linear(width, 64), nn.Linear(width, 64), nn.Linear(64, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, x):
        return self.norm(x + self.down(functional.silu(self.gate(x)) * self.up(x)))


def images():
    norm = nn.BatchNorm2d(16)
    for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        tensor.data.uniform_(0.5, 2)
    layers = [
        nn.Conv2d(3, 16, 3, padding=1),
        norm,
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 16, 3, padding=1),
    ]
    return nn.Sequential(*layers, nn.ConvTranspose2d(16, 6, 3, 2, 1, 1, groups=2), nn.PReLU(6)).eval()


def count_calls(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


def test_a_block_is_two_kernels_in_one_call(monkeypatch):
    model, x = Block(), torch.randn(2, 5, 32)
    calls = count_calls(monkeypatch, segments.Segment, "call")
    check(model, x)
    assert len(calls) == 1
    report = epifuse.explain(model, x)
    assert "2 kernels, and 0 operations left" in report
    assert "addmm (packed) + addmm (packed) + silu + mul into 2x5x64" in report
    assert "addmm (packed) + add + native_layer_norm into 2x5x32" in report


@pytest.mark.parametrize("order", [torch.contiguous_format, torch.channels_last])
def test_images(order, monkeypatch):
    model, x = images(), torch.randn(2, 3, 24, 24).contiguous(memory_format=order)
    calls = count_calls(monkeypatch, segments.Segment, "call")
    check(model, x)
    pooled = next(each for each in calls[1][2:] if each.shape == (2, 16, 12, 12))
    assert pooled.is_contiguous(memory_format=torch.channels_last)
    report = epifuse.explain(model, x)
    assert "convolution (packed) + native_batch_norm_legit_no_training + relu" in report
    assert "convolution (packed) + prelu_kernel" in report
    assert "max_pool2d_with_indices: Epifuse has no kernel for it" in report


@pytest.mark.parametrize(
    "after",
    [
        lambda y: y.view(2, -1) * 2,
        lambda y: functional.avg_pool2d(y, 2).view(2, -1),
        lambda y: y.as_strided((5, 3), (7, 2), 1) + 1,
        lambda y: (y[:, 1], y.transpose(1, 2), y),
        lambda y: torch.cat([y, y.relu()], 1).view(torch.int32) != 0,
        lambda y: functional.group_norm(y, 2).softmax(-1),
    ],
)
def test_channels_last_stays_unseen(after):
    layer = nn.Conv2d(3, 4, 3)
    check(lambda x: after(layer(x)), torch.randn(2, 3, 8, 8))


@pytest.mark.parametrize(
    "settings", [{}, {"is_causal": True}, {"attn_mask": torch.arange(7) % 3 > torch.arange(7)[:, None] - 4}]
)
def test_attention(settings):
    def attend(joined):
        queries, keys, values = (part.transpose(1, 2) for part in joined.split([4, 2, 2], 2))
        return functional.scaled_dot_product_attention(queries, keys, values, enable_gqa=True, **settings)

    joined = torch.randn(2, 7, 8, 16)
    check(attend, joined)
    assert "attention into 2x4x7x16" in epifuse.explain(attend, joined)


def test_attention_written_out():
    def attend(q, k, v):
        return (q @ k.mT / 4).softmax(-1) @ v

    inputs = [torch.randn(2, 3, 7, 16) for _ in range(3)]
    check(attend, *inputs)
    assert "bmm + div + softmax into 2x3x7x7" in epifuse.explain(attend, *inputs)


def test_what_it_does_not_know_runs_in_pytorch():
    def model(x):
        picked = x[x.sum(1) > 0].relu()
        return (
            picked,
            (x.double() @ x.double().T).float().tanh(),
            x.cumsum(0) + 1,
            torch.cond(x.sum() > 0, torch.exp, torch.neg, (x,)),
        )

    x = torch.randn(6, 4)
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        check(model, x)
        report = epifuse.explain(model, x)
    for reason in ("mm: the kernels have no float64", "relu: its sizes depend on the data", "cumsum: Epifuse has no"):
        assert reason in report


def test_weights_that_are_computed_from_parameters():
    base, down, up = (nn.Parameter(torch.randn(sizes)) for sizes in ((8, 8), (8, 2), (2, 8)))

    def merged(x):
        return x @ (base + down @ up)

    x = torch.randn(3, 8)
    check(merged, x)
    assert "1 kernels" in epifuse.explain(merged, x)
    check(lambda x: x @ functional.layer_norm(base, [8]), x)


def test_single_numbers():
    def model(x, scale):
        return (
            x * scale + torch.scalar_tensor(2.0).expand(3),
            torch.where(x > 0, 1.0, -torch.inf),
            scale.exp(),
            x[:0] + 1,
        )

    check(model, torch.randn(4, 3), torch.tensor(0.5))


def test_a_chain_longer_than_a_kernel():
    def model(x):
        for _ in range(30):
            x = (x - x.mean(-1, keepdim=True)).tanh() + 0.1
        x = x.mean(-1, keepdim=True)
        for _ in range(60):
            x = x.tanh()
        return x

    check(model, torch.randn(4, 9), dynamic=True)


def test_gradients():
    model, x = Block(), torch.randn(5, 32)
    with torch.enable_grad():
        got, wanted = (
            torch.autograd.grad(each(x).pow(3).sum(), list(model.parameters())) for each in (compiled(model), model)
        )
    assert_same(got, wanted)


def test_gradients_that_the_model_turns_on():
    model, x = Block(), torch.randn(5, 32)

    def loss(x):
        with torch.enable_grad():
            return model(x).pow(3).sum()

    assert_same(*(torch.autograd.grad(each(x), list(model.parameters())) for each in (compiled(loss), loss)))


def test_an_operation_that_breaks_its_promise_is_named():
    @torch.library.custom_op("epifuse_tests::shorten", mutates_args=())
    def shorten(x: torch.Tensor) -> torch.Tensor:
        return x[: int(x[0])].clone()

    shorten.register_fake(torch.empty_like)
    ours = compiled(lambda x: shorten(x).relu())
    ours(torch.full([9], 9.0))
    with pytest.raises(epifuse.Error, match=r"shorten.* gave \(\(2,\)"):
        ours(torch.full([9], 2.0))


def test_sizes_that_may_be_zero():
    ours, x = compiled(lambda x: x.exp().sum(-1, keepdim=True) + 1), torch.randn(4, 3)
    torch._dynamo.decorators.mark_unbacked(x, 1)
    for each in (x, torch.randn(4, 0)):
        assert_same(ours(each), each.exp().sum(-1, keepdim=True) + 1)


def test_a_stride_past_the_librarys_limit():
    check(lambda x, w: functional.conv_transpose1d(x, w, stride=70000), torch.randn(1, 1, 2), torch.randn(1, 1, 3))


def test_a_tensor_that_is_no_parameter_is_read_in_each_call():
    class Search(nn.Module):
        def forward(self, x):
            return x @ self.bank.T

    with torch.inference_mode():
        model, x = Search(), torch.randn(2, 64)
        model.bank = torch.zeros(1000, 64)
        check(model, x)
        model.bank[5] = 1
        check(model, x)


def test_dynamic_shapes_compile_once_and_pack_once(monkeypatch):
    model, packings = Block(), count_calls(monkeypatch, constants.Recipe, "compute")

    def forward(x):
        return model(x).flatten(0, 1)[1:] / x.shape[1]

    ours = compiled(forward, dynamic=True)
    ours(torch.randn(3, 5, 32))
    with torch.compiler.set_stance("fail_on_recompile"):
        for x in (torch.randn(2, 9, 32), torch.randn(7, 40, 32), torch.randn(3, 5, 32)):
            assert_same(ours(x), forward(x))
    assert len(packings) == 3


def swap(model):
    torch.utils.swap_tensors(model.up.weight, nn.Parameter(torch.randn(64, 32)))


def change_in_place(model):
    model.down.weight[17, 9] += 5


@pytest.mark.parametrize(
    "change",
    [
        change_in_place,
        swap,
        lambda model: model.down.weight.data.mul_(2),
        lambda model: model.down.bias.data.add_(torch.randn(32)),
        lambda model: setattr(model.up.weight, "data", torch.randn(64, 32)),
        lambda model: model.load_state_dict(Block().state_dict()),
        lambda model: model.load_state_dict(Block().state_dict(), assign=True),
    ],
)
def test_changed_weights_are_noticed(change):
    model, x = Block(), torch.randn(5, 32)
    ours = compiled(model)
    before = ours(x)
    change(model)
    assert not torch.allclose(model(x), before)
    assert_same(ours(x), model(x))


def test_modules_that_share_a_graph_keep_their_own_weights_until_they_die(monkeypatch):
    gc.collect()
    others, packings = set(constants._entries), count_calls(monkeypatch, constants.Recipe, "compute")
    blocks, x = [Block(), Block()], torch.randn(5, 32)
    for block in 2 * blocks:
        check(block, x)
    assert len(packings) == len(set(constants._entries) - others) == 6
    packings.clear()
    del blocks, block
    torch.compiler.reset()
    gc.collect()
    assert set(constants._entries) <= others


def test_inference_mode():
    with torch.inference_mode():
        check(Block(), torch.randn(5, 32))


def test_results_alias_nothing():
    def model(x):
        return x.clone(), x.float() + 0, x.bfloat16(), x.bfloat16(), x.half().diagonal(), x.half().diagonal()

    x, ours = torch.randn(4, 4), compiled(model)
    results = [x, *ours(x), *ours(x)]
    assert len({each.data_ptr() for each in results}) == len(results)


def test_threads_share_a_model():
    model, inputs = Block(), [torch.randn(200, 32) for _ in range(16)]
    ours = torch.no_grad()(compiled(model))
    ours(inputs[0])
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(ours, inputs)), list(map(model, inputs)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_narrow_models(dtype):
    check(Block().to(dtype), torch.randn(2, 5, 32).to(dtype), share=2e-2)
    check(images().to(dtype), torch.randn(2, 3, 8, 8).to(dtype), share=2e-2)


def test_autocast_casts_the_weights_once():
    model, x = Block(), torch.randn(2, 5, 32)
    with torch.autocast("cpu"):
        check(model, x, share=2e-2)
        report = epifuse.explain(model, x)
    assert "addmm (packed) + addmm (packed)" in report
    assert "into 64x32" not in report


def test_a_cast_there_and_back_rounds():
    check(lambda x: (x * 3).bfloat16().float() - x * 3, torch.randn(4, 4), share=0)


@pytest.mark.parametrize(("kind", "share"), [("int8", 2e-2), ("int4", 1e-1)])
def test_quantization(kind, share):
    model, x = Block(), torch.randn(2, 5, 32)
    got = compiled(model, options={"quantize": kind})(x)
    assert_same(got, model(x), share)
    assert (got - model(x)).abs().max() > share / 100
    assert f"addmm ({kind}) + addmm ({kind})" in epifuse.explain(model, x, options={"quantize": kind})


def test_a_wrong_option_is_named():
    with pytest.raises(Exception, match="no option 'quantise', expected quantize, group, winograd"):
        compiled(Block(), options={"quantise": "int8"})(torch.randn(5, 32))


def test_tensors_go_through_dlpack():
    a, out = torch.randn(5, 8).bfloat16(), torch.empty(5, 5, dtype=torch.bfloat16)
    epifuse.matmul(a, a.T, epilogue=lambda acc: a[:, :5] * acc, out=out)
    assert_same(out, a[:, :5] * (a @ a.T), 1e-2)


@pytest.mark.parametrize("imports", ["torch, epifuse", "epifuse, torch"])
def test_it_uses_pytorchs_threads(imports):
    script = f"""
import os, {imports}
def threads(): return len(os.listdir("/proc/self/task"))
torch.set_num_threads(1)
a = torch.ones(512, 512)
before = threads()
epifuse.matmul(a, a)
assert threads() == before
torch.set_num_threads(5)
before = threads()
epifuse.matmul(a, a)
assert threads() == before + 4
a.exp()
assert threads() == before + 4
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_tensor_parallel_example():
    example = Path(__file__).parents[2] / "examples/pytorch/tensor_parallel.py"
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "EPIFUSE_VERBOSE": "1"}
    output = subprocess.check_output([*launcher, example], env=environment, text=True, timeout=300)
    assert output.count("epifuse_verbose,exec,cpu,matmul") >= 4
    assert output.count("agrees with the whole layer") == 2
