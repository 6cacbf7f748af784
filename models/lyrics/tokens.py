"""A language model's tokenizer and prompt, in a form that can be stored, and used without transformers."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer

THEME, PART = "<theme>", "<part>"  # their places in a template


@dataclass(frozen=True)
class Tokens:
    tokenizer: Tokenizer
    template: str
    specials: Sequence[str]
    ends: Sequence[int]  # what the model writes when it has finished

    def of(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def after(self, context: str, texts: Sequence[str]) -> list[list[int]]:
        """How each text is spelled when it follows `context`."""
        skip = len(self.of(context))
        encoded = self.tokenizer.encode_batch_fast([context + text for text in texts], add_special_tokens=False)
        return [encoding.ids[skip:] for encoding in encoded]

    def prompt(self, theme: str, part: str = "verse") -> str:
        """Ends where the first line of that part of the lyric begins."""
        theme = " ".join(theme.split()).rstrip(".")
        # The theme is the user's text, and must not be able to close its turn.
        for special in self.specials:
            theme = theme.replace(special, " ")
        return self.template.replace(PART, part).replace(THEME, theme)
