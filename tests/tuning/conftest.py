import pytest
import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from course_lib import pretrained, tuning


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """A small random chat model that transformers saved, with a token for each byte."""
    path = tmp_path_factory.mktemp("chat modèle")
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({each: i for i, each in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>"])
    tokenizer.save(str(path / "tokenizer.json"))
    config = hf.LlamaConfig(
        vocab_size=258,
        hidden_size=32,
        intermediate_size=40,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        initializer_range=0.2,
        tie_word_embeddings=True,
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        hf.LlamaForCausalLM(config).save_pretrained(path)
    return path


@pytest.fixture
def base(folder):
    return tuning.ChatModel(pretrained.load(folder).cpu(), pretrained.load_tokenizer(folder))


@pytest.fixture
def theirs(folder):
    return hf.LlamaForCausalLM.from_pretrained(folder)
