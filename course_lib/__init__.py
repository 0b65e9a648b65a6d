"""The reference Transformer: the model answer to every code exercise, one idea a module."""

from course_lib.adamw import adamw_update
from course_lib.blank_page import BlankPageGPT
from course_lib.blanks import fill_blanks
from course_lib.causal_lm import CausalLM, positions_and_mask
from course_lib.chat_template import answer_loss, chat_tokens
from course_lib.decoder import Decoder, DecoderBlock
from course_lib.decoding.beams import beam_search, beam_step, best_beam
from course_lib.decoding.cache import CachedProjection, cached_step
from course_lib.decoding.sampling import draw, temperature_softmax, top_k, top_p
from course_lib.dot_product import attention, attention_loops, masked_softmax, softmax
from course_lib.dpo import dpo_loss
from course_lib.encoder import Encoder, EncoderBlock
from course_lib.equivariance import is_equivariant
from course_lib.feed_forward import FeedForward, gelu
from course_lib.first_weights import set_first_weights
from course_lib.fused_qkv import split_qkv
from course_lib.greedy import greedy_decode
from course_lib.grouped_query import GroupedQueryAttention
from course_lib.intervening import knock_out, patched_logits
from course_lib.language_loop import training_loop
from course_lib.learned_positions import LearnedEmbedding
from course_lib.letter_pairs import (
    LetterPairModel,
    chances_along_words,
    counts_to_chances,
    fit_letter_pairs,
    likeness_of_rows,
)
from course_lib.lora import LoRALinear, add_lora, merge_lora
from course_lib.masks import causal_mask, decoder_mask, padding_mask
from course_lib.mended import mended_sublayer
from course_lib.model import TokenEmbedding, Transformer
from course_lib.model_tests import idle_parameters, mixes_the_batch, sees_the_future
from course_lib.multi_head import MultiHeadAttention, merge_heads, split_heads
from course_lib.normalization import LayerNorm, post_ln, pre_ln
from course_lib.observing import induction_scores, logit_lens, record_outputs
from course_lib.offsets import position_rotation
from course_lib.perplexity import perplexity_and_bits
from course_lib.positions import sinusoidal_positions
from course_lib.rms_norm import RMSNorm
from course_lib.rotary import rotate
from course_lib.swiglu import SwiGLU
from course_lib.teacher_forcing import sequence_loss, shift_right, train_step
from course_lib.tiled import tiled_attention
from course_lib.tokens.bpe import count_pairs, decode_ids, encode_chunk, merge_pair, train_bpe
from course_lib.training.batching import batches_by_length
from course_lib.training.clipping import clip_gradients
from course_lib.training.muon import orthogonalize
from course_lib.training.schedule import learning_rate
from course_lib.training.scoring import edit_distance, error_rates
from course_lib.training.smoothing import label_smoothed_loss
from course_lib.windows import text_windows

__all__ = [
    "BlankPageGPT",
    "CachedProjection",
    "CausalLM",
    "Decoder",
    "DecoderBlock",
    "Encoder",
    "EncoderBlock",
    "FeedForward",
    "GroupedQueryAttention",
    "LayerNorm",
    "LearnedEmbedding",
    "LetterPairModel",
    "LoRALinear",
    "MultiHeadAttention",
    "RMSNorm",
    "SwiGLU",
    "TokenEmbedding",
    "Transformer",
    "adamw_update",
    "add_lora",
    "answer_loss",
    "attention",
    "attention_loops",
    "batches_by_length",
    "beam_search",
    "beam_step",
    "best_beam",
    "cached_step",
    "causal_mask",
    "chances_along_words",
    "chat_tokens",
    "clip_gradients",
    "count_pairs",
    "counts_to_chances",
    "decode_ids",
    "decoder_mask",
    "dpo_loss",
    "draw",
    "edit_distance",
    "encode_chunk",
    "error_rates",
    "fill_blanks",
    "fit_letter_pairs",
    "gelu",
    "greedy_decode",
    "idle_parameters",
    "induction_scores",
    "is_equivariant",
    "knock_out",
    "label_smoothed_loss",
    "learning_rate",
    "likeness_of_rows",
    "logit_lens",
    "masked_softmax",
    "mended_sublayer",
    "merge_heads",
    "merge_lora",
    "merge_pair",
    "mixes_the_batch",
    "orthogonalize",
    "padding_mask",
    "patched_logits",
    "perplexity_and_bits",
    "position_rotation",
    "positions_and_mask",
    "post_ln",
    "pre_ln",
    "record_outputs",
    "rotate",
    "sees_the_future",
    "sequence_loss",
    "set_first_weights",
    "shift_right",
    "sinusoidal_positions",
    "softmax",
    "split_heads",
    "split_qkv",
    "temperature_softmax",
    "text_windows",
    "tiled_attention",
    "top_k",
    "top_p",
    "train_bpe",
    "train_step",
    "training_loop",
]
