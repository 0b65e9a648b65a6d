"""From a sound file to the log-mel picture that Whisper reads.

clip.wav is synthetic speech, made by eSpeak NG 1.51 with:
    espeak-ng -v en-gb -s 150 -w clip.wav "This is a test. The computer is listening to my voice."
"""

import math
from pathlib import Path

import soundfile
import soxr
import torch
import torch.nn.functional as F
from torch import Tensor

from course_lib.errors import InputError, NoSuchFile
from course_lib.typed import typed_path

CLIP = Path(__file__).with_name("clip.wav")
RATE = 16_000
SECONDS = 30
WINDOW, HOP = 400, 160  # 25 ms of sound, every 10 ms


def read_audio(path: str | Path) -> Tensor:
    """A WAV file of any rate, depth and channel count as one channel at 16 kHz, (samples,)."""
    path = typed_path(path)
    if not path.is_file():
        raise NoSuchFile(f"There is no file {path}.")
    try:
        sound = soundfile.SoundFile(path)
    except (soundfile.SoundFileError, TypeError) as error:
        raise InputError(f"{path.name} cannot be read as sound. Save it as a WAV file.") from error
    with sound:
        seconds = sound.frames / sound.samplerate
        if seconds > SECONDS:
            raise InputError(
                f"{path.name} lasts {seconds:.1f} s, and Whisper hears at most {SECONDS} s at once."
                " Cut it shorter."
            )
        samples = sound.read(dtype="float32", always_2d=True).mean(axis=1)
    if not samples.any():
        raise InputError(f"{path.name} is empty or silent.")
    return torch.from_numpy(soxr.resample(samples, sound.samplerate, RATE))


def mel_filters(n_mels: int) -> Tensor:
    """Triangles of equal area on Slaney's mel scale, from 0 to 8 kHz. Returns (mels, bins)."""
    # The scale is linear up to 1 kHz, which is 15 mels, and logarithmic from there.
    step = math.log(6.4) / 27
    mels = torch.linspace(0, 15 + math.log(RATE / 2000) / step, n_mels + 2, dtype=torch.float64)
    corners = torch.where(mels < 15, mels * 1000 / 15, 1000 * (step * (mels - 15)).exp())[:, None]
    low, peak, high = corners[:-2], corners[1:-1], corners[2:]
    hertz = torch.linspace(0, RATE / 2, WINDOW // 2 + 1, dtype=torch.float64)
    triangles = torch.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak))
    return (triangles.clamp(min=0) * 2 / (high - low)).float()


def log_mel(samples: Tensor, n_mels: int = 80) -> Tensor:
    """Loudness by pitch and time, of sound padded with silence to 30 s. Returns (mels, 3000)."""
    if samples.ndim != 1 or len(samples) > SECONDS * RATE:
        raise InputError(
            f"log_mel takes one channel of at most {SECONDS * RATE} samples, "
            f"not shape {tuple(samples.shape)}."
        )
    padded = F.pad(samples.float(), (0, SECONDS * RATE - len(samples)))
    window = torch.hann_window(WINDOW).to(padded)
    power = torch.stft(padded, WINDOW, HOP, window=window, return_complex=True)[:, :-1].abs() ** 2
    loudness = (mel_filters(n_mels).to(power) @ power).clamp(min=1e-10).log10()
    # Whisper was trained on the loudest eight powers of ten, shifted to lie near -1 to 1.
    return (loudness.clamp(min=loudness.max() - 8) + 4) / 4
