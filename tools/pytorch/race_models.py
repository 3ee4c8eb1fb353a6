"""Races a model under Epifuse against its peers, taking turns in one process. It prints their best times."""

import argparse
import contextlib
import io
import math
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch._inductor.config

import models

Work = Callable[[], Any]


class FirstResult(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(*inputs)[0]


def exported_peers(model: Any, inputs: tuple[torch.Tensor, ...]) -> dict[str, Work]:
    import onnxruntime
    import openvino

    file = io.BytesIO()
    with contextlib.redirect_stdout(sys.stderr):
        file.write(torch.onnx.export(FirstResult(model).eval(), inputs).model_proto.SerializeToString())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    arrays = {given.name: tensor.numpy() for given, tensor in zip(session.get_inputs(), inputs, strict=False)}
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
    }
    core = openvino.Core()
    request = core.compile_model(core.read_model(file.getvalue()), "CPU", settings).create_infer_request()
    return {
        "openvino": lambda: request.infer(arrays, share_inputs=True, share_outputs=True)[0],
        "onnxruntime": lambda: session.run(None, arrays)[0],
    }


def best_milliseconds(contenders: dict[str, Work], rounds: int) -> dict[str, float]:
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, work in contenders.items():
            # The threads of the one before spin for a while.
            time.sleep(0.06)
            end = time.perf_counter() + 0.15
            while (start := time.perf_counter()) < end:
                work()
                best[name] = min(best[name], 1e3 * (time.perf_counter() - start))
    return best


def contender(name: str, model: Any, backend: str, inputs: tuple[torch.Tensor, ...]) -> Work:
    forward = model.forward if backend == "eager" else torch.compile(model.forward, backend=backend)
    return partial(models.runner(name, model, forward), *inputs)


def race(name: str, batch: int, dtype: torch.dtype, rounds: int) -> None:
    model = models.load(name).to(dtype)
    inputs = tuple(each.to(dtype) if each.is_floating_point() else each for each in models.inputs_of(name, batch))
    contenders = {backend: contender(name, model, backend, inputs) for backend in ("epifuse", "eager", "inductor")}
    # An exported graph has no loop that generates.
    if dtype == torch.float32 and name != "gpt2":
        contenders |= exported_peers(model, inputs)
    results = {peer: torch.as_tensor(work()) for peer, work in contenders.items()}
    for result in results.values() if dtype == torch.float32 else []:
        torch.testing.assert_close(result, results["eager"], rtol=0, atol=1e-3 * results["eager"].abs().max())
    for peer, milliseconds in best_milliseconds(contenders, rounds).items():
        print(f"figure {peer} {milliseconds:.2f}")


def alone(name: str, batch: int, backend: str) -> None:
    work = contender(name, models.load(name), backend, models.inputs_of(name, batch))
    start = time.perf_counter()
    work()
    print(f"figure first_call {time.perf_counter() - start:.1f}")
    work()
    print(f"figure peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=models.NAMES)
    parser.add_argument("batch", type=int)
    parser.add_argument("--bf16", action="store_true")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--alone", metavar="BACKEND", help="print the seconds of its first call and its peak MB")
    given = parser.parse_args()
    with torch.no_grad(), torch._inductor.config.patch(freezing=True):
        if given.alone:
            alone(given.model, given.batch, given.alone)
        else:
            race(given.model, given.batch, torch.bfloat16 if given.bf16 else torch.float32, given.rounds)
