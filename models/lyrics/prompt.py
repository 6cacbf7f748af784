"""What the language model is told. The examples set the manner: plain, concrete, one thought a line."""

from transformers import PreTrainedTokenizerBase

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


def prompt(tokenizer: PreTrainedTokenizerBase, theme: str, part: str = "verse") -> str:
    """Ends where the first line of that part of the lyric begins."""
    theme = " ".join(theme.split()).rstrip(".")
    # The theme is the user's text, and must not be able to close its turn.
    for special in tokenizer.all_special_tokens:
        theme = theme.replace(special, " ")
    if not tokenizer.chat_template:
        songs = [*(f"{about}:\n{verse}\n\n" for about, verse in _EXAMPLES.items()), f"{theme}:\n"]
        return (tokenizer.bos_token or "") + "".join(f"A song about {song}" for song in songs)
    turns = [{"role": "system", "content": _ROLE}]
    for about, verse in _EXAMPLES.items():
        turns += [_asking(about), {"role": "assistant", "content": verse}]
    turns.append(_asking(theme, part))
    return str(tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True, enable_thinking=False))


def _asking(theme: str, part: str = "verse") -> dict[str, str]:
    return {"role": "user", "content": f"Write a {part} about {theme}."}
