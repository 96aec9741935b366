import torch
from hypothesis import given
from hypothesis import strategies as st

from reprlab.data.packed import Packed
from reprlab.nn.bags import BLOCK, prefix_sums


@given(
    st.lists(st.sampled_from([0, 1, 2, 7, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK]), min_size=1, max_size=8)
)
def test_prefix_sums_equal_a_plain_loop_in_value_and_gradient(lengths):
    torch.manual_seed(0)
    table = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)
    documents = [torch.randint(5, (length,)).tolist() for length in lengths]
    rows = [table[words[:place]].sum(0) for words in documents for place in range(len(words))]
    plain, found = torch.stack(rows) if rows else table[:0], prefix_sums(table, Packed.from_lists(documents))
    torch.testing.assert_close(found, plain)
    weights = torch.randn_like(plain)
    torch.testing.assert_close(*(torch.autograd.grad(sums, table, weights) for sums in (found, plain)))
