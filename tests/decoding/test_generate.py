from functools import partial

import pytest
import torch
import transformers
from torch import nn

from course_lib import MultiHeadAttention, Transformer, greedy_decode
from course_lib.decoding import (
    Beams,
    CachedProjection,
    Reader,
    Sampling,
    beam_search,
    cached_step,
    caching,
    generate,
)
from course_lib.decoding.buffers import buffering, can_buffer
from course_lib.experiments.speller import language_model
from course_lib.inference import attention_layers
from course_lib.pretrained import load

STRATEGIES = [None, Beams(3, 1.0), Sampling(0.9, 8, 0.95, seed=1)]
PROMPTS = [[3, 1, 4, 1, 5], [9], [2, 6, 5]]
SOURCE = torch.tensor([[3, 4, 5, 6], [7, 8, 0, 0], [5, 0, 0, 0]])
SHARED = {"vocab_size": 12, "initializer_range": 0.4, "bos_token_id": None, "eos_token_id": None}
CONFIGS = {
    "gpt2": transformers.GPT2Config(n_embd=16, n_layer=2, n_head=2, n_positions=128, **SHARED),
    "llama": transformers.LlamaConfig(
        hidden_size=16,
        intermediate_size=24,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=128,
        tie_word_embeddings=True,
        **SHARED,
    ),
}


@pytest.fixture(scope="module", params=CONFIGS)
def pair(request, tmp_path_factory):
    torch.manual_seed(0)
    theirs = transformers.AutoModelForCausalLM.from_config(CONFIGS[request.param]).eval()
    folder = tmp_path_factory.mktemp(request.param)
    theirs.save_pretrained(folder)
    return load(folder), theirs


@pytest.fixture
def model(pair):
    return pair[0]


def translator(seed=0, **options):
    torch.manual_seed(seed)
    return Transformer(9, 12, 2, 16, 2, 24, **options)


@pytest.mark.parametrize("width", [1, 4])
def test_a_padded_batch_gets_the_tokens_of_transformers(pair, width):
    ours, theirs = pair
    ids = torch.tensor([[0] * (5 - len(row)) + row for row in PROMPTS])
    expected = theirs.generate(
        ids, attention_mask=(ids > 0).long(), max_new_tokens=10, num_beams=width, pad_token_id=0
    )
    strategy = Beams(width) if width > 1 else None
    assert generate(ours, PROMPTS, 10, strategy=strategy) == expected[:, 5:].tolist()


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("end_id", [None, 4, 7])
def test_the_cache_changes_no_token(model, strategy, end_id):
    run = partial(generate, model, PROMPTS, 9, strategy=strategy, end_id=end_id)
    assert run() == run(cache=False)


def test_a_prompt_read_in_pieces_and_a_cache_that_has_to_grow(model):
    torch.manual_seed(0)
    prompts = [torch.randint(12, (50 - 6 * row,)).tolist() for row in range(8)]
    assert generate(model, prompts, 68) == generate(model, prompts, 68, cache=False)


@pytest.mark.parametrize("strategy", STRATEGIES[:2])
def test_a_row_does_not_depend_on_its_batch(model, strategy):
    run = partial(generate, max_new_tokens=8, strategy=strategy, end_id=4)
    assert run(model, PROMPTS) == [run(model, [row])[0] for row in PROMPTS]
    other, rows = translator(), zip(PROMPTS, SOURCE, strict=True)
    alone = [run(other, [row], source=source[source > 0][None])[0] for row, source in rows]
    assert run(other, PROMPTS, source=SOURCE) == alone


def test_the_plain_cache_of_the_lesson_agrees(model):
    with torch.no_grad(), caching(model, CachedProjection) as caches:
        reader = Reader(partial(cached_step, model), caches)
        found = beam_search(reader, torch.tensor(PROMPTS[:1]), 3, 8, -1, 0.6)
    assert found.tolist() == generate(model, PROMPTS[:1], 8, strategy=Beams(3), cache=False)


@pytest.mark.parametrize("seed", range(6))
def test_a_transformer_writes_what_greedy_decode_does(seed):
    model = translator(seed, norm_first=seed % 2 == 0)
    rows = greedy_decode(model, SOURCE, 1, 2, 0, 10).tolist()
    expected = [row[: row.index(2) + 1] if 2 in row else row for row in rows]
    run = partial(generate, model, [[1]] * 3, 10, source=SOURCE, end_id=2)
    assert run() == expected
    assert run(strategy=Beams(4)) == run(strategy=Beams(4), cache=False)


def test_the_model_and_the_random_state_are_left_as_they_were():
    model = translator(dropout=0.5)
    modules, state = list(model.named_modules()), torch.get_rng_state()
    generate(model, [[1]] * 3, 4, source=SOURCE, strategy=Sampling(seed=0))
    with pytest.raises(ZeroDivisionError), model.output.register_forward_hook(lambda *_: 1 / 0):
        generate(model, [[1]] * 3, 4, source=SOURCE)
    assert list(model.named_modules()) == modules
    assert all(each.training and "forward" not in vars(each) for each in model.modules())
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_banned_tokens_never_appear(model, strategy):
    written = generate(model, PROMPTS, 6, strategy=strategy, banned=range(2, 12))
    assert {token for row in written for token in row} <= {0, 1}


@pytest.mark.parametrize(
    ("prompts", "steps", "options", "message"),
    [
        ([1, 2], 3, {}, "list of lists"),
        ("Once upon", 3, {}, "list of lists"),
        ([[1], []], 3, {}, "none empty"),
        ([[12]], 3, {}, "no token 12"),
        ([[1]], 3, {"end_id": 50256}, "no token 50256"),
        ([[1]], -1, {}, "0 or more"),
        ([[1] * 100], 30, {}, "room for 29"),
        ([[1]], 3, {"source": SOURCE}, "takes no source"),
    ],
)
def test_bad_input_is_explained(model, prompts, steps, options, message):
    with pytest.raises(ValueError, match=message):
        generate(model, prompts, steps, **options)


def test_the_edges_of_the_limits(model):
    assert len(generate(model, [[1] * 127], 2)[0]) == 2
    assert generate(model, PROMPTS, 0) == [[], [], []]
    assert generate(model, [], 5) == []


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_gpu_writes_the_same_tokens(strategy):
    run = partial(generate, prompts=PROMPTS, max_new_tokens=8, source=SOURCE, strategy=strategy)
    assert run(translator().cuda()) == run(translator())


class CountsKeysFirst(MultiHeadAttention):
    """As a learner might write it: sizes from the inputs, `view`, and torch's attention."""

    def forward(self, x, memory=None, mask=None):
        memory = x if memory is None else memory
        (batch, queries, width), keys = x.shape, memory.shape[1]
        q = self.q_proj(x).view(batch, queries, self.n_heads, -1).transpose(1, 2)
        k = self.k_proj(memory).view(batch, keys, self.n_heads, -1).transpose(1, 2)
        v = self.v_proj(memory).view(batch, keys, self.n_heads, -1).transpose(1, 2)
        heads = nn.functional.scaled_dot_product_attention(q, k, v, mask)
        return self.out_proj(heads.transpose(1, 2).reshape(batch, queries, width))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_cache_works_on_attention_written_another_way(strategy):
    own = translator()
    for layer in attention_layers(own).values():
        layer.__class__ = CountsKeysFirst
    prompts = [row * 9 for row in PROMPTS * 6]  # long and many enough to be read in pieces
    run = partial(generate, prompts=prompts, max_new_tokens=5, source=SOURCE.repeat(6, 1))
    assert run(own, strategy=strategy) == run(translator(), strategy=strategy, cache=False)


class ReadsWeights(MultiHeadAttention):
    def forward(self, x, memory=None, mask=None):
        return super().forward(x, memory, mask) + 0 * self.k_proj.weight.sum()


class ProjectsRowByRow(MultiHeadAttention):
    def forward(self, x, memory=None, mask=None):
        rows = zip(x.split(1), (x if memory is None else memory).split(1), strict=True)
        return torch.cat([MultiHeadAttention.forward(self, *row, mask) for row in rows])


@pytest.mark.parametrize("kind", [CountsKeysFirst, ReadsWeights, ProjectsRowByRow])
def test_a_layer_is_tried_before_it_is_trusted_with_a_cache(kind):
    torch.manual_seed(0)
    layer = kind(16, 2)
    assert can_buffer(layer, 16) == (kind is CountsKeysFirst)
    assert type(layer.k_proj) is nn.Linear and layer.training


@torch.no_grad()
def test_an_encoder_with_a_learners_attention_reads_a_long_source_in_pieces():
    model, x, lengths = translator(), torch.randn(2, 150, 16), []
    layer, expected = model.encoder.layers[0].self_attn, model.encoder(x)
    layer.__class__ = CountsKeysFirst
    layer.q_proj.register_forward_pre_hook(lambda _, given: lengths.append(given[0].shape[1]))
    with buffering(model, 1):
        torch.testing.assert_close(model.encoder(x), expected)
    assert lengths == [64, 64, 22] and "forward" not in vars(layer)


def test_attention_that_bypasses_its_projections_is_told_so():
    model = translator()
    layer = model.decoder.layers[0].self_attn
    layer.forward = lambda x, memory=None, mask=None: x @ layer.v_proj.weight.T
    with pytest.raises(TypeError, match="Pass cache=False"):
        generate(model, PROMPTS, 2, source=SOURCE)
    assert [len(row) for row in generate(model, PROMPTS, 2, source=SOURCE, cache=False)] == [2] * 3


def test_a_hand_built_model_says_how_far_it_reads():
    model = language_model(1, 8, max_length=6)
    assert len(generate(model, [[1, 2]], 5)[0]) == 5
    with pytest.raises(ValueError, match="at most 6 tokens"):
        generate(model, [[1, 2]], 6)
