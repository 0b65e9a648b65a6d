"""The same calls on the course's blocks and on transformers, for benchmarks.decoding."""

from functools import partial
from pathlib import Path
from typing import Any

import torch

import course_lib
from course_lib.decoding import Beams, Sampling, draw, generate
from course_lib.pretrained import DISTILGPT2, SMOLLM2, WHISPER, load, load_tokenizer, prompts
from course_lib.pretrained.audio import RATE, read_audio
from course_lib.pretrained.files import find
from course_lib.pretrained.parts import Parts

THEIR_CLASSES = {
    DISTILGPT2: "GPT2LMHeadModel",
    SMOLLM2: "LlamaForCausalLM",
    WHISPER: "WhisperForConditionalGeneration",
}

Ids = list[list[int]]


def own_parts(name: str) -> dict[str, Any]:
    """All that lessons 10 and 11 invite a learner to pass: the reference code, in disguise."""
    if name == SMOLLM2:
        ids = ["RMSNorm", "SwiGLU", "rotate", "GroupedQueryAttention", "tiled_attention"]
    else:
        ids = ["EncoderBlock", "LearnedEmbedding", "split_qkv", "CausalLM"]
        ids += ["MultiHeadAttention", "FeedForward", "LayerNorm"]
    references = {each: getattr(Parts(), each) or getattr(course_lib, each) for each in ids}
    return {
        each: type(each, (part,), {}) if isinstance(part, type) else partial(part)
        for each, part in references.items()
    }


class Ours:
    """A published model on the course's blocks."""

    def __init__(self, name: str) -> None:
        self.name, self.tokenizer = name, load_tokenizer(name)
        self.is_own = False

    def load(self) -> None:
        self.model = load(self.name)

    def use_own_parts(self, is_own: bool) -> None:
        if is_own != self.is_own:
            self.model = load(self.name, **own_parts(self.name) if is_own else {})
            self.is_own = is_own
            for weight in self.model.parameters():
                weight.sum()  # a file's pages are read on first use, and this is no first call

    def generate(self, rows: Ids, steps: int, beams: Beams | None) -> Ids:
        return generate(self.model, rows, steps, strategy=beams)

    def continue_text(self, text: str, steps: int, sampling: Sampling) -> str:
        return prompts.continue_text(self.model, self.tokenizer, text, steps, sampling)

    def reply(self, question: str, steps: int) -> list[int]:
        return prompts.reply_ids(self.model, self.tokenizer, question, steps)

    def transcribe(self, path: Path) -> str:
        return prompts.transcribe(self.model, self.tokenizer, path)


class Theirs:
    """The same model in transformers, which has our tokenizer and reads files as we do."""

    def __init__(self, name: str) -> None:
        import transformers as hf  # not in our side's process

        hf.logging.set_verbosity_error()
        hf.logging.disable_progress_bar()
        # Given a name, it would ask the hub for news while it is being timed.
        for filename in ("config.json", "generation_config.json", "model.safetensors"):
            self.folder = find(name, filename).parent
        self.kind = getattr(hf, THEIR_CLASSES[name])
        self.hf, self.tokenizer = hf, load_tokenizer(name)
        self.extractor = hf.WhisperFeatureExtractor()

    def load(self) -> None:
        self.model = self.kind.from_pretrained(self.folder, dtype=torch.float32)

    def use_own_parts(self, is_own: bool) -> None:
        """There are none here."""

    @torch.inference_mode()
    def _write(self, rows: Ids, steps: int, **options: Any) -> Ids:
        longest = max(map(len, rows))
        ids = torch.tensor([[0] * (longest - len(row)) + row for row in rows])
        real = torch.tensor([[0] * (longest - len(row)) + [1] * len(row) for row in rows])
        written = self.model.generate(
            ids, attention_mask=real, max_new_tokens=steps, pad_token_id=0, **options
        )
        return written[:, longest:].tolist()

    def generate(self, rows: Ids, steps: int, beams: Beams | None) -> Ids:
        return self._write(rows, steps, num_beams=beams.width if beams else 1, eos_token_id=None)

    def continue_text(self, text: str, steps: int, sampling: Sampling) -> str:
        """Their temperature and top-p, and then our draw, so that one seed gives one text."""
        generator = torch.Generator().manual_seed(sampling.seed or 0)

        def favour_the_drawn(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            drawn = draw(logits.softmax(dim=-1), torch.rand(1, generator=generator))
            return logits.index_fill(-1, drawn, torch.inf)

        shapers = [
            self.hf.TemperatureLogitsWarper(sampling.temperature),
            self.hf.TopPLogitsWarper(sampling.top_p or 1.0),
        ]
        processors = self.hf.LogitsProcessorList([*shapers, favour_the_drawn])
        prompt = self.tokenizer.encode(text).ids
        (new,) = self._write([prompt], steps, logits_processor=processors)
        return self.tokenizer.decode(prompt + new)

    def reply(self, question: str, steps: int) -> list[int]:
        return self._write([self.tokenizer.encode(prompts.chat_prompt(question)).ids], steps)[0]

    @torch.inference_mode()
    def transcribe(self, path: Path) -> str:
        heard = self.extractor(read_audio(path).numpy(), sampling_rate=RATE, return_tensors="pt")
        ids = self.model.generate(heard.input_features, language="en", task="transcribe")
        return self.tokenizer.decode(ids[0].tolist()).strip()
