import pytest


@pytest.fixture(autouse=True)
def fresh_compiler(request):
    """PyTorch stops compiling a function after a few versions of it, and would then compare eager with itself."""
    torch = getattr(request.module, "torch", None)
    if torch is None:
        yield
        return
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.no_grad(), torch._dynamo.config.patch(fail_on_recompile_limit_hit=True):
        yield
