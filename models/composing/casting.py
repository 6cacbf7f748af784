"""Who sings each section."""

from collections.abc import Mapping, Sequence

from models.errors import InputError
from models.form.sections import Section, sections_called

EVERYWHERE = ""


def cast(option: str, choices: Mapping[str, str], sections: Sequence[Section]) -> list[str | None]:
    """`choices` are by section, and "verse 2" overrules "verse". What is not sung gets the next singer."""
    singers = [choices.get(EVERYWHERE)] * len(sections)
    for name in sorted(choices.keys() - {EVERYWHERE}, key=lambda name: (any(map(str.isdigit, name)), name)):
        if not (called := sections_called(name, sections)):
            known = ", ".join(dict.fromkeys(section.name for section in sections if section.tune))
            raise InputError(option, f"the lyrics have no {name!r} to sing; they have {known}")
        singers = [choices[name] if section in called else old for section, old in zip(sections, singers, strict=True)]
    sung = [index for index, section in enumerate(sections) if section.tune]
    return [singers[next((later for later in sung if later >= index), sung[-1])] for index in range(len(sections))]
