"""A GPT is SmolLM2's layout at a small size, and the tokenizer that it was trained with."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from course_lib.decoding import Sampling, generate
from course_lib.gpt.errors import GPTError, require_number, require_whole
from course_lib.gpt.parts import REFERENCE_PARTS, Parts
from course_lib.gpt.recipe import Size
from course_lib.gpt.seeds import seed_for
from course_lib.inference import device_of
from course_lib.pretrained import llama
from course_lib.pretrained import parts as blocks
from course_lib.pretrained.files import Config
from course_lib.tokens import BytePairTokenizer
from course_lib.typed import well_formed

_IN_BLOCK = (
    *(f"self_attn.{name}" for name in ("q_proj.linear", "k_proj.linear", "v_proj", "out_proj")),
    *("ffn.gate", "ffn.up", "ffn.down", "norm1", "norm2"),
)


@dataclass(frozen=True, eq=False, repr=False)
class GPT:
    """`model` is a CausalLM: it maps ids, (batch, seq), to logits, (batch, seq, vocab)."""

    model: Any
    tokenizer: BytePairTokenizer
    size: Size

    def __repr__(self) -> str:
        return f"a GPT of {self.n_parameters:,} parameters, on {self.device.type}"

    @property
    def n_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.model.parameters())

    @property
    def device(self) -> torch.device:
        return device_of(self.model)

    def parameters(self) -> dict[str, Tensor]:
        """By the names that the exercises fix. A learner's class may list one under another."""
        in_blocks = (
            f"stack.layers.{n}.{name}" for n in range(self.size.layers) for name in _IN_BLOCK
        )
        names = (f"{name}.weight" for name in ("embedding.tokens", *in_blocks, "stack.final_norm"))
        return {name: self.model.get_parameter(name) for name in names}

    def write(
        self, prompt: str = "", tokens: int = 100, temperature: float = 0.8, seed: int = 0
    ) -> str:
        """The prompt and what the model writes after it. A temperature of 0 is greedy."""
        if not isinstance(prompt, str):
            raise GPTError(f"The prompt must be text, in quotes, not {prompt!r}.")
        require_whole("tokens", tokens, 0, 10_000)
        require_number("temperature", temperature, 0, 100)
        ids = self.tokenizer.encode(prompt or "\n")
        start, context = len(ids), self.size.context
        # The model has never met a distance longer than its window, so it is shown no more.
        while (left := start + tokens - len(ids)) > 0:
            seen = ids[-max(1, context * 3 // 4) :]
            draws = seed_for(seed, "writing", len(ids))
            strategy = Sampling(temperature, seed=draws) if temperature > 1e-4 else None
            room = min(left, context + 1 - len(seen))
            ids += generate(self.model, [seen], room, strategy=strategy)[0]
        return well_formed(prompt + self.tokenizer.decode(ids[start:]))


def llama_config(size: Size, vocab: int) -> dict[str, Any]:
    """The config.json from which `transformers` builds the same model."""
    return {
        "architectures": ["LlamaForCausalLM"],
        "model_type": "llama",
        "vocab_size": vocab,
        "num_hidden_layers": size.layers,
        "hidden_size": size.d_model,
        "intermediate_size": size.d_ff,
        "num_attention_heads": size.n_heads,
        "num_key_value_heads": size.n_heads,
        "max_position_embeddings": size.context,
        "hidden_act": "silu",
        "rms_norm_eps": 1e-5,
        "rope_theta": 10000.0,
        "tie_word_embeddings": True,
        # Llama's defaults would make bytes 1 and 2 the start and the end of a text.
        "bos_token_id": None,
        "eos_token_id": None,
    }


def build(size: Size, vocab: int, parts: Parts = REFERENCE_PARTS) -> Any:
    """A CausalLM on the CPU, with whatever first weights torch's layers give themselves."""
    own = blocks.Parts(
        EncoderBlock=parts.EncoderBlock,
        CausalLM=parts.CausalLM,
        RMSNorm=parts.RMSNorm,
        SwiGLU=parts.SwiGLU,
        GroupedQueryAttention=parts.GroupedQueryAttention,
        rotate=parts.rotate,
        # Windows are short, and autograd would keep every tile, so tiles would save nothing.
        tiled_attention=lambda q, k, v, mask=None: parts.attention(q, k, v, mask)[0],
    )
    with torch.device("cpu"):
        return llama.build(Config(llama_config(size, vocab)), own)


def new_gpt(
    tokenizer: BytePairTokenizer, size: Size, parts: Parts = REFERENCE_PARTS, seed: int = 0
) -> GPT:
    """An untrained GPT on the CPU. The caller's random state is left as it was."""
    with torch.random.fork_rng(devices=[]):
        model = build(size, len(tokenizer), parts)
        torch.default_generator.manual_seed(seed_for(seed, "first weights"))
        gpt = GPT(model, tokenizer, size)
        parts.set_first_weights(gpt.parameters())
    return gpt
