"""Entry point: diffusers' pipeline, made fit for editing. Each comment names what the pipeline would do unaided."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from diffusers import AceStepPipeline
from diffusers.utils import logging
from torch import Tensor

from models.acestep.checkpoint import Checkpoint, Job
from models.acestep.order import SHORTEST, Order
from models.audio import CEILING
from models.device import free_memory, has_fast_bfloat16
from models.errors import InputError, is_out_of_memory
from models.music.grid import Floats
from models.pretrained import pretrained
from models.signals import excerpt, resampled

_STEPS = {"turbo": 8, "sft": 50, "base": 50}
_GUIDANCE = 7.0
_MOST_TOKENS = {"sound": 180, "lyrics": 2020}  # with its templates, 256 and 2048
_WORKING_BYTES = 3e9  # beside the weights
_BAND = ["drums", "bass", "guitar", "keyboard"]


class Painter:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        logging.disable_progress_bar()
        dtype = torch.bfloat16 if device.type != "cpu" and has_fast_bfloat16(device) else torch.float32

        def load(folder: str, **options: Any) -> Any:
            return AceStepPipeline.from_pretrained(folder, dtype=dtype, use_safetensors=True, **options)

        self.pipeline, self._checkpoint = pretrained("checkpoint", str(checkpoint.folder), load), checkpoint
        self.pipeline.set_progress_bar_config(disable=True)
        self.pipeline.vae.enable_tiling()  # it would decode a whole song at once
        self._device, self.is_offloaded = device, False
        if device.type == "cuda" and torch.cuda.mem_get_info()[0] < checkpoint.size + _WORKING_BYTES:
            self._offload()
        else:
            self.pipeline.to(device)

    def paint(self, order: Order, seed: int, progress: Callable[[float], None]) -> Floats:
        """`progress` may raise to stop. If memory runs out, it tries again with one network on the device at a time."""
        self._checkpoint.check(order.job)
        for option, most in _MOST_TOKENS.items():  # it would cut them short without a word
            if (count := len(self.pipeline.tokenizer(getattr(order, option)).input_ids)) > most:
                raise InputError(option, f"ACE-Step reads {most} tokens at most, and this has {count}; shorten it")
        try:
            return self._paint(order, seed, progress)
        except RuntimeError as error:
            if self.is_offloaded or not is_out_of_memory(error):
                raise
        self._offload()
        return self._paint(order, seed, progress)

    def _offload(self) -> None:
        self.pipeline.enable_model_cpu_offload(device=self._device)
        self.is_offloaded = True
        free_memory()

    @torch.no_grad()
    def _paint(self, order: Order, seed: int, progress: Callable[[float], None]) -> Floats:
        progress(0)
        pipeline, gain = self.pipeline, _gain_of(order.source)
        try:
            with torch.random.fork_rng([self._device] * (self._device.type == "cuda")):
                torch.manual_seed(seed)  # it would encode the source with the global generator, whatever it is given
                latents = self._latents(order, gain, progress)
            # Its own decoding would bring every result to one peak, even a stem that is nearly silent.
            samples = pipeline.vae.decode(latents.mT).sample[0].T.float().cpu().numpy()
        finally:
            pipeline.maybe_free_model_hooks()
        if not np.isfinite(samples).all():
            raise InputError("checkpoint", "it gave samples that are not numbers; check that its files are whole")
        return excerpt(resampled(samples, pipeline.sample_rate, order.rate), 0, order.length) / gain

    def _latents(self, order: Order, gain: np.float32, progress: Callable[[float], None]) -> Tensor:
        pipeline, variant = self.pipeline, self._checkpoint.variant
        pace, seconds = pipeline.latents_per_second, max(order.length / order.rate, SHORTEST)
        frames = math.ceil(seconds * pace)
        noise = torch.randn(1, frames, pipeline.transformer.config.audio_acoustic_hidden_dim, dtype=torch.float32)
        noise = noise.to(self._device, pipeline.transformer.dtype)
        # It would neither extend a source nor resample it, and would drop a last frame that is not whole.
        source: Any = None if order.source is None else self._heard(order.source * gain, order.rate, frames)
        reference = None if order.reference is None else order.reference * _gain_of(order.reference)
        start, end = (sample * pace / order.rate for sample in order.span or (0, order.length))
        first, stop = math.floor(start), math.ceil(end)
        is_repaint = source is not None and order.job == Job.REPAINT
        kept = pipeline.vae.encode(source[None]).latent_dist.mode().mT if is_repaint else None

        def after_step(pipeline: Any, step: int, time: float, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
            progress((step + 1) / _STEPS[variant])
            if kept is None:
                return tensors
            # It would draw what lies outside the span afresh, and the span would join that, not the song.
            known = torch.lerp(kept, noise, float(pipeline.scheduler.sigmas[step + 1]))
            known[:, first:stop] = tensors["latents"][:, first:stop]
            return {"latents": known}

        hints = order.hints
        latents: Tensor = pipeline(
            prompt=order.sound,
            lyrics=order.lyrics,
            task_type=order.job.value,
            track_name="vocals",
            complete_track_classes=_BAND,
            bpm=hints.bpm,
            keyscale=hints.key and str(hints.key),
            timesignature=hints.beats and str(hints.beats),
            audio_duration=seconds,  # it would tell the model 60
            src_audio=source,
            reference_audio=None if reference is None else self._heard(reference, order.rate),
            repainting_start=(first + 0.5) / pace,  # it rounds both ends down
            repainting_end=(stop + 0.5) / pace,
            latents=noise,
            num_inference_steps=_STEPS[variant],
            guidance_scale=1.0 if variant == "turbo" else _GUIDANCE,
            callback_on_step_end=after_step,
            output_type="latent",
        ).audios
        return latents

    def _heard(self, samples: Floats, rate: int, frames: int | None = None) -> Any:
        """[left or right, sample], as the pipeline must have it."""
        pipeline = self.pipeline
        stereo = resampled(samples[:, [0, -1]], rate, pipeline.sample_rate)
        if frames:
            stereo = excerpt(stereo, 0, round(frames * pipeline.sample_rate / pipeline.latents_per_second))
        return torch.from_numpy(stereo.T.copy()).to(self._device, pipeline.vae.dtype)


def _gain_of(samples: Floats | None) -> np.float32:
    """To the level of the finished records that it was trained on."""
    return np.float32(1 if samples is None or not samples.any() else CEILING / np.abs(samples).max())
