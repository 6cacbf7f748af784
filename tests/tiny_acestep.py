"""The real pipeline class with tiny random weights. It proves the wiring, never the sound."""

import torch
from diffusers import (
    AceStepConditionEncoder,
    AceStepPipeline,
    AceStepTransformer1DModel,
    AutoencoderOobleck,
    FlowMatchEulerDiscreteScheduler,
)
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3Model

RATE, HOP = 1600, 64  # 25 frames a second, as in the real one


def save_tiny(folder, variant):
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 8,
    }
    letters = Tokenizer(models.BPE({c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    letters.pre_tokenizer = pre_tokenizers.ByteLevel()
    layers = {"num_lyric_encoder_hidden_layers": 1, "num_timbre_encoder_hidden_layers": 1}
    AceStepPipeline(
        AutoencoderOobleck(8, [8, 8], [1, 1], decoder_channels=4, decoder_input_channels=4, sampling_rate=RATE),
        Qwen3Model(Qwen3Config(vocab_size=256, num_hidden_layers=1, **sizes)),
        PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="~"),
        AceStepTransformer1DModel(
            **sizes, num_hidden_layers=1, in_channels=12, audio_acoustic_hidden_dim=4, model_version=variant
        ),
        AceStepConditionEncoder(**sizes, **layers, text_hidden_dim=16, timbre_hidden_dim=4),
        FlowMatchEulerDiscreteScheduler(num_train_timesteps=1, shift=1.0),
    ).save_pretrained(folder)
    return folder
