"""SmolLM2, which has Llama's layout: a CausalLM whose blocks have had every part replaced."""

from torch import nn

from course_lib.pretrained.files import Config, Weights
from course_lib.pretrained.filling import renamed, without
from course_lib.pretrained.parts import Parts, Shape, build_stack, replace_part
from course_lib.rotary_embedding import RotaryEmbedding, Turned

MAX_LENGTH = "max_position_embeddings"
NAMES = {
    r"^model\.embed_tokens": "embedding.tokens",
    r"^model\.norm": "stack.final_norm",
    r"^model\.layers": "stack.layers",
    r"input_layernorm": "norm1",
    r"post_attention_layernorm": "norm2",
    r"\.([qk]_proj)\.": r".\1.linear.",
    r"\.o_proj": ".out_proj",
    r"mlp\.(\w+)_proj": r"ffn.\1",
}


def build(config: Config, parts: Parts) -> nn.Module:
    """The empty model."""
    d_model, n_heads = config["hidden_size"], config["num_attention_heads"]
    d_head, d_ff, eps = d_model // n_heads, config["intermediate_size"], config["rms_norm_eps"]
    # Newer configs gather the rotary settings in one object, and older ones list them singly.
    rope = Config(config.get("rope_parameters", config.settings))
    rope.insist(rope_type="default", rope_scaling=None, rope_interleaved=False)
    config.insist(hidden_act="silu", head_dim=d_head, attention_bias=False, mlp_bias=False)
    Config({"tie_word_embeddings": False, **config.settings}).insist(tie_word_embeddings=True)

    base = float(rope.get("rope_theta", 10000))
    embedding = RotaryEmbedding(config["vocab_size"], d_model, d_head, base, parts.rotate)
    stack = build_stack(parts, Shape(config["num_hidden_layers"], d_model, n_heads, d_ff))
    for block in stack.layers:
        attn = parts.GroupedQueryAttention(
            d_model, n_heads, config.get("num_key_value_heads", n_heads), parts.tiled_attention
        )
        attn.q_proj = Turned(attn.q_proj, embedding.turn)
        attn.k_proj = Turned(attn.k_proj, embedding.turn)
        replace_part(block, block.self_attn, attn)
        replace_part(block, block.ffn, parts.SwiGLU(d_model, d_ff))
        replace_part(block, block.norm1, parts.RMSNorm(d_model, eps))
        replace_part(block, block.norm2, parts.RMSNorm(d_model, eps))
    replace_part(stack, stack.final_norm, parts.RMSNorm(d_model, eps))
    return parts.CausalLM(embedding, stack)


def convert(published: Weights, parts: Parts) -> Weights:
    """Only the names differ."""
    return renamed(without(published, r"^lm_head\.|inv_freq$"), NAMES)
