"""What the language model is told. The examples set the manner: plain, concrete, one thought a line."""

from typing import Any

from models.lyrics.tokens import PART, THEME, Tokens

_ROLE = "You are a songwriter. You write vivid pop lyrics that rhyme."
_EXAMPLES = {
    "an old photograph": (
        "I found your picture in a drawer\n"
        "We don't look like that anymore\n"
        "The colors fade\n"
        "But I still keep the promises we made"
    ),
    "a garden": (
        "Roses are climbing up the wall\n"
        "I never thought they'd grow so tall\n"
        "You put the seeds into my hand\n"
        "Now I understand"
    ),
}


def tokens_for(tokenizer: Any) -> Tokens:
    """From one of transformers' tokenizers."""
    if not (backend := getattr(tokenizer, "backend_tokenizer", None)):
        raise ValueError("has no tokenizer.json; choose a model that does")
    backend.no_padding()
    backend.no_truncation()
    ends = [] if tokenizer.eos_token_id is None else [tokenizer.eos_token_id]
    return Tokens(backend, _template(tokenizer), tokenizer.all_special_tokens, ends)


def _template(tokenizer: Any) -> str:
    if not tokenizer.chat_template:
        songs = [*(f"{about}:\n{verse}\n\n" for about, verse in _EXAMPLES.items()), f"{THEME}:\n"]
        return (tokenizer.bos_token or "") + "".join(f"A song about {song}" for song in songs)
    turns = [{"role": "system", "content": _ROLE}]
    for about, verse in _EXAMPLES.items():
        turns += [_asking(about), {"role": "assistant", "content": verse}]
    turns.append(_asking(THEME, PART))
    return str(tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True, enable_thinking=False))


def _asking(theme: str, part: str = "verse") -> dict[str, str]:
    return {"role": "user", "content": f"Write a {part} about {theme}."}
