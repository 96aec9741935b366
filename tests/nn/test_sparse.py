import pytest
import torch
from torch.nn import functional as F

from reprlab.nn import sparse
from reprlab.training.optimizer import Optimizer
from reprlab.training.options import TrainingOptions


@pytest.mark.parametrize("density", [0, 0.02, 0.5])
def test_sparse_products_equal_dense_ones_in_value_and_gradient(density):
    generator = torch.Generator().manual_seed(0)
    inputs, weight, bias, outer = (
        torch.randn(shape, generator=generator, dtype=torch.float64)
        for shape in ((9, 600), (5, 600), (5,), (9, 5))
    )
    inputs *= torch.rand(inputs.shape, generator=generator) < density
    inputs[[0, -1]] = 0
    assert (sparse._cells(inputs) is None) == (density == 0.5)
    parameters = weight.requires_grad_(), bias.requires_grad_()
    ours, theirs = sparse.linear(inputs, *parameters), F.linear(inputs, *parameters)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(found, parameters, outer) for found in (ours, theirs)))
    torch.testing.assert_close(sparse.outer_sum(outer, inputs), outer.T @ inputs)


@pytest.mark.parametrize("kind", ["adam", "sgd"])
def test_a_weight_laid_out_by_input_takes_the_same_steps(kind):
    start = torch.randn(3, 600, generator=torch.Generator().manual_seed(0))
    weights = sparse.by_input(start), torch.nn.Parameter(start.clone())
    assert not weights[0].is_contiguous()
    for weight in weights:
        optimizer = Optimizer(
            [weight], TrainingOptions(optimizer=kind, clip_norm=5, weight_decay=0.1), l2=0.1
        )
        for _ in range(3):
            optimizer.step((weight.flatten() * start.flatten()).square().sum(), 0.01)
    torch.testing.assert_close(*weights)


def test_a_large_product_is_torchs_own_in_every_layout():
    rows, weight, bias = torch.rand(64, 300), torch.rand(200, 300), torch.rand(200)
    for inputs, table in ((rows, weight), (rows.T.contiguous().T, weight.T.contiguous().T)):
        torch.testing.assert_close(sparse.product(inputs, table, bias), rows @ weight.T + bias)
