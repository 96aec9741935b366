"""AdamW, through torch's functional form, and SGD.

The `torch.optim` classes import the compiler when first used, which costs every stage over a second, and
their state is not a flat set of tensors that safetensors can hold.
"""

import torch
from torch import Tensor
from torch.optim.adam import adam

from reprlab.training.options import TrainingOptions


class Optimizer:
    """Updates `parameters` as `options` says, adding `l2` times each matrix to that matrix's gradient."""

    def __init__(self, parameters: list[Tensor], options: TrainingOptions, l2: float = 0.0) -> None:
        self.parameters, self.options, self.l2 = parameters, options, l2
        self.means = [torch.zeros_like(parameter) for parameter in parameters]
        self.squares = [
            torch.zeros_like(parameter) for parameter in parameters if options.optimizer == "adam"
        ]
        self.steps = [torch.zeros((), device=parameter.device) for parameter in parameters]

    def state(self) -> dict[str, Tensor]:
        """Return the optimiser's own tensors by name, not copies. To restore a state, copy into them."""
        groups = {"mean": self.means, "square": self.squares, "step": self.steps}
        return {f"{name}.{i}": tensor for name, group in groups.items() for i, tensor in enumerate(group)}

    def step(self, loss: Tensor, learning_rate: float) -> None:
        """Take one step down the gradient of `loss`, at `learning_rate`."""
        raw_gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        # The fused kernels read memory in order, so a gradient must be laid out as its parameter is.
        gradients = [
            gradient if gradient.stride() == weight.stride() else torch.empty_like(weight).copy_(gradient)
            for gradient, weight in zip(raw_gradients, self.parameters, strict=True)
        ]
        with torch.no_grad():
            if self.options.clip_norm:
                norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
                scale = (self.options.clip_norm / (norm + 1e-6)).clamp(max=1)
                gradients = [gradient * scale for gradient in gradients]
            if self.l2:
                # In place, unless autograd has handed out the same memory twice.
                are_distinct = len({gradient.data_ptr() for gradient in gradients}) == len(gradients)
                add = Tensor.add_ if are_distinct else Tensor.add
                pairs = zip(gradients, self.parameters, strict=True)
                gradients = [add(g, weight, alpha=self.l2) if weight.ndim > 1 else g for g, weight in pairs]
            for is_matrix in (True, False):
                chosen = [
                    i for i, parameter in enumerate(self.parameters) if (parameter.ndim > 1) == is_matrix
                ]
                if chosen:
                    decay = self.options.weight_decay if is_matrix else 0.0
                    self._update(chosen, gradients, learning_rate, decay)

    def flush_denormals(self) -> None:
        """Zero the tiniest moments.

        Those of a rare word decay into denormal numbers, which slow some processors.
        """
        for moment in self.means + self.squares:
            moment.masked_fill_(moment.abs() < 1e-30, 0)

    def _update(self, chosen: list[int], gradients: list[Tensor], rate: float, decay: float) -> None:
        def pick(tensors: list) -> list:
            return [tensors[i] for i in chosen]

        tensors = (pick(self.parameters), pick(gradients), pick(self.means))
        if self.options.optimizer == "sgd":
            for weight, gradient, mean in zip(*tensors, strict=True):  # torch's fused kernel is far slower
                torch.add(gradient.add(weight, alpha=decay) if decay else gradient, mean, alpha=0.9, out=mean)
                weight.sub_(mean, alpha=min(rate, torch.finfo(weight.dtype).max))
        else:
            adam(*tensors, pick(self.squares), [], pick(self.steps), fused=True, decoupled_weight_decay=True,
                 lr=rate, weight_decay=decay, beta1=0.9, beta2=0.999, eps=1e-8, amsgrad=False,
                 maximize=False)  # fmt: skip
