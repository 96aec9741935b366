from copy import deepcopy
from functools import partial

import pytest
import torch

from reprlab.training.optimizer import Optimizer
from reprlab.training.options import TrainingOptions

REFERENCES = {"adam": torch.optim.AdamW, "sgd": partial(torch.optim.SGD, momentum=0.9)}


@pytest.mark.parametrize("clip_norm", [None, 0.5])
@pytest.mark.parametrize("name", REFERENCES)
def test_steps_equal_torchs(name, clip_norm):
    torch.manual_seed(0)
    ours = torch.nn.Linear(5, 3)
    theirs, inputs = deepcopy(ours), torch.randn(8, 5)

    def loss(layer):
        # The transpose gives the weight a gradient that is not contiguous.
        return ((inputs[:, :, None] * layer.weight.T.contiguous()).sum(1) + layer.bias - 1).square().mean()

    options = TrainingOptions(optimizer=name, weight_decay=0.3, clip_norm=clip_norm)
    optimizer = Optimizer(list(ours.parameters()), options)
    reference = REFERENCES[name](
        [{"params": [theirs.weight], "weight_decay": 0.3}, {"params": [theirs.bias], "weight_decay": 0}]
    )
    for rate in (0.1, 0.08, 0.05, 0.05, 0.01):
        optimizer.step(loss(ours), rate)
        reference.zero_grad()
        loss(theirs).backward()
        if clip_norm:
            torch.nn.utils.clip_grad_norm_(theirs.parameters(), clip_norm)
        for group in reference.param_groups:
            group["lr"] = rate
        reference.step()
        torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_l2_steps_as_a_penalty_in_the_loss_would():
    torch.manual_seed(0)
    ours = torch.nn.Linear(5, 3)
    theirs, inputs = deepcopy(ours), torch.randn(8, 5)
    folded, plain = (
        Optimizer(list(n.parameters()), TrainingOptions(), l2) for n, l2 in ((ours, 0.7), (theirs, 0))
    )
    for _ in range(5):
        folded.step(ours(inputs).square().mean(), 0.1)
        folded.flush_denormals()
        plain.step(theirs(inputs).square().mean() + 0.35 * theirs.weight.square().sum(), 0.1)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
