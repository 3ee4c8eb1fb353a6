"""An MLP whose hidden channels are split among processes. Each part runs on Epifuse, and all_reduce adds them.

torchrun --standalone --nproc-per-node=2 examples/pytorch/tensor_parallel.py
"""

import torch
from torch import distributed, nn

WIDTH, HIDDEN = 256, 1024


def part_of(up: nn.Linear, down: nn.Linear, rank: int, ranks: int) -> nn.Module:
    """Some of the first layer's outputs, and those of the second's inputs. Its bias is added once, after the sum."""
    mine = slice(HIDDEN * rank // ranks, HIDDEN * (rank + 1) // ranks)
    first, second = nn.Linear(WIDTH, mine.stop - mine.start), nn.Linear(mine.stop - mine.start, WIDTH, bias=False)
    first.load_state_dict({"weight": up.weight[mine], "bias": up.bias[mine]})
    second.load_state_dict({"weight": down.weight[:, mine]})
    return nn.Sequential(first, nn.GELU(), second)


def main() -> None:
    distributed.init_process_group("gloo")
    # Every process makes the same layer and the same input.
    torch.manual_seed(0)
    up, down, x = nn.Linear(WIDTH, HIDDEN), nn.Linear(HIDDEN, WIDTH), torch.randn(64, WIDTH)
    part = part_of(up, down, distributed.get_rank(), distributed.get_world_size())

    def mlp(x: torch.Tensor) -> torch.Tensor:
        y = part(x)
        distributed.all_reduce(y)
        return y + down.bias

    with torch.no_grad():
        y = torch.compile(mlp, backend="epifuse")(x)
        torch.testing.assert_close(y, down(nn.functional.gelu(up(x))))
    print(f"rank {distributed.get_rank()} agrees with the whole layer", flush=True)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
