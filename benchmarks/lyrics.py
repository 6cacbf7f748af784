"""Fit, stress, rhyme, theme and fluency of words written for drafted melodies."""

import math
import re
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from benchmarks.melody import VOICE
from benchmarks.scoring import stress_marks
from benchmarks.windows import arguments, windows
from bridge.settings import DEFAULT_LYRICS_MODEL
from models.drafting import draft_melody
from models.hearing import Heard
from models.lyrics.loading import load_writer
from models.lyrics.prompt import tokens_for
from models.lyrics.words import read_words
from models.lyrics.writer import Wish, rhyme_partners
from models.melody.model import MelodyModel
from models.music.prosody import HOLD
from models.songs.take import Take
from models.songs.wording import write_words

THEMES = {
    "validation": [
        "jealousy", "my old dog", "working night shifts", "a winter storm", "dancing all night",
        "being broke", "a wedding day", "flying to the moon", "the desert", "a soldier coming home",
    ],
    "test": [
        "a broken heart", "sailing across the ocean", "growing old", "a road trip", "rain in the city",
        "my mother's kitchen", "standing up to a bully", "a haunted house", "a newborn child", "climbing a mountain",
    ],
}  # fmt: skip
RHYME = "AABB"


def fits(take: Take) -> bool:
    """Each line's syllables are on its notes, every other note is a hold, and no word goes over a rest."""
    for text, line in zip(take.lines, take.melody.lines, strict=True):
        notes = take.notes[line.start : line.stop]
        if [n.lyric for n in notes if n.lyric != HOLD] != [piece for word in read_words(text) for piece in word.lyrics]:
            return False
    unfinished = False
    for before, note in zip([take.notes[0], *take.notes], take.notes, strict=False):
        if (unfinished or note.lyric == HOLD) and abs(note.start - before.end) > 1e-6:
            return False
        unfinished = unfinished if note.lyric == HOLD else note.lyric.endswith("-")
    return True


def rhymes(lines: Sequence[str]) -> list[bool]:
    last = [read_words(line)[-1] for line in lines]
    return [
        word.rhyme == last[partner].rhyme and word.text.lower() != last[partner].text.lower()
        for word, partner in zip(last, rhyme_partners(RHYME, len(lines)), strict=True)
        if partner is not None
    ]


def on_theme(texts: Sequence[str], asked: Sequence[str], themes: Sequence[str]) -> float:
    name = "sentence-transformers/all-mpnet-base-v2"
    batch = AutoTokenizer.from_pretrained(name)([*themes, *texts], padding=True, return_tensors="pt")
    states = AutoModel.from_pretrained(name)(**batch).last_hidden_state * batch["attention_mask"][..., None]
    vectors = torch.nn.functional.normalize(states.sum(dim=1))
    nearest = (vectors[len(themes) :] @ vectors[: len(themes)].T).argmax(dim=1)
    return float(np.mean([themes[index] == theme for index, theme in zip(nearest, asked, strict=True)]))


def perplexities(groups: dict[str, list[str]]) -> dict[str, float]:
    name = "openai-community/gpt2"
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name)

    def pooled(texts: list[str]) -> float:
        rows = [tokenizer(tokenizer.eos_token + text, return_tensors="pt").input_ids for text in texts]
        nats = sum(float(model(row, labels=row).loss) * (row.shape[1] - 1) for row in rows)
        return math.exp(nats / sum(row.shape[1] - 1 for row in rows))

    return {group: pooled(texts) for group, texts in groups.items()}


def unconstrained(name: str, asked: Sequence[str], tokens: int, **sampling: float) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(name)
    batch = tokenizer(list(map(tokens_for(tokenizer).prompt, asked)), padding=True, return_tensors="pt")
    written = model.generate(**batch, max_new_tokens=tokens, do_sample=bool(sampling), **sampling)
    texts = tokenizer.batch_decode(written[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
    return [re.sub(r"\s*\n\s*", "\n", text.strip()) for text in texts]


@torch.inference_mode()
def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--lyrics-model", default=DEFAULT_LYRICS_MODEL)
    parser.add_argument("--effort", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print every lyric")
    options = parser.parse_args()
    data: Path = options.data
    themes, chance = THEMES[options.split], np.random.default_rng(options.seed)
    torch.manual_seed(options.seed)
    melody_model = MelodyModel.load()
    writer = load_writer(options.lyrics_model, torch.device("cpu"))

    cases = list(windows(data, options.split))
    cases = [cases[index] for index in chance.permutation(len(cases))[: options.count]]
    asked = [themes[i % len(themes)] for i in range(len(cases))]
    takes, seconds = [], []
    for window, theme in zip(cases, asked, strict=True):
        take = draft_melody(melody_model, Heard(window.song.accompaniment, window.bars, 480, [], []), VOICE, [], chance)
        started = time.perf_counter()
        takes.append(write_words(writer, take, Wish(theme, RHYME, options.effort), chance))
        seconds.append(time.perf_counter() - started)
        if options.show:
            print(f"[{theme}] {' / '.join(takes[-1].lines)}", flush=True)

    texts = ["\n".join(take.lines) for take in takes]
    words = [read_words(text) for text in texts]
    marks = [m for t, w, case in zip(takes, words, cases, strict=True) for m in stress_marks(w, t.melody, case.bars[0])]
    pairs = [pair for take in takes for pair in rhymes(take.lines)]
    print(f"{len(takes)} takes, {sum(len(take.lines) for take in takes)} lines, median {np.median(seconds):.2f} s")
    print(f"fit {np.mean([fits(take) for take in takes]):.3f}")
    print(f"stress {np.mean(marks):.3f} over {len(marks)} words")
    print(f"rhyme {np.mean(pairs):.3f} over {len(pairs)} pairs")
    print(f"on theme {on_theme(texts, asked, themes):.3f}")
    print(f"words of several syllables {np.mean([len(word.stresses) > 1 for row in words for word in row]):.3f}")
    print(f"notes that are holds {np.concatenate([take.melody.holds for take in takes]).mean():.3f}")

    length = round(np.mean([len(writer.tokens.of(text)) for text in texts]))
    real = [path.read_text(encoding="utf-8").split("\n") for path in sorted(data.glob("jamendolyrics-cc/*.txt"))]
    real = [list(filter(None, rows)) for rows in real]
    groups = {
        "ours": texts,
        "unconstrained, temperature 0.7": unconstrained(options.lyrics_model, asked[:50], length, temperature=0.7),
        "unconstrained, greedy": unconstrained(options.lyrics_model, themes, length),
        "real lyrics": ["\n".join(rows[i : i + 5]) for rows in real for i in range(0, len(rows) - 4, 5)],
    }
    for group, perplexity in perplexities(groups).items():
        print(f"perplexity, {group}: {perplexity:.1f}")


if __name__ == "__main__":
    main()
