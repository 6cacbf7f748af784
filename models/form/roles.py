"""What sections are called in markers and lyric sheets."""

import re
from enum import StrEnum


class Role(StrEnum):
    INTRO = "intro"
    VERSE = "verse"
    PRE_CHORUS = "pre-chorus"
    CHORUS = "chorus"
    POST_CHORUS = "post-chorus"
    BRIDGE = "bridge"
    INSTRUMENTAL = "inst"
    OUTRO = "outro"
    PART = "part"  # sung, but with no more said of it

    @property
    def is_sung(self) -> bool:
        """Unless it is given words."""
        return self not in (Role.INTRO, Role.INSTRUMENTAL, Role.OUTRO)

    @property
    def repeats_words(self) -> bool:
        return self in (Role.PRE_CHORUS, Role.CHORUS, Role.POST_CHORUS)


_SPELLINGS = {
    Role.PRE_CHORUS: r"pre ?(chorus|hook)?|build( ?up)?|lift|pc",
    Role.POST_CHORUS: r"post ?(chorus|hook)",
    Role.CHORUS: r"chorus|refrain|hook|ch|chor",
    Role.VERSE: r"verse|vs|vrs|v",
    Role.BRIDGE: r"bridge|middle ?(eight|8)|br",
    Role.INTRO: r"intro(duction)?|count ?in",
    Role.OUTRO: r"outro|coda|ending|end|fade( ?out)?",
    Role.INSTRUMENTAL: r"instr?(umental)?( break)?|(\w+ )?solo|interlude|break(down)?|drop|turnaround|silence",
    Role.PART: r"(part |section )?(?P<letter>[a-h])'*|part",
}
_ORDINAL = r"(?:\d+(?:st|nd|rd|th)?|first|second|third|fourth|final|last|repeat|double)"
_NUMBER = r"(?:\d+[a-z]?|one|two|three|four|five|six|i{1,3}|iv|vi?|[a-d])"
_TIMES = re.compile(r"\b[x×] ?([2-8])\b|×([2-8])|\b([2-8]) ?[x×]")
_NAMES = {
    role: re.compile(rf"(?:{_ORDINAL} )?(?:{spelling})(?: ?\d+[a-z]?| {_NUMBER})?(?: (?:repeat|again|start))?")
    for role, spelling in _SPELLINGS.items()
}


def read_name(name: str) -> tuple[Role, str] | None:
    """The role of "Verse 2" or "[Pre-Chorus: Ann]", and a label that the sections with one tune share."""
    before_remark = re.split(r"[:(,]| - ", _TIMES.sub("", name.lower()).strip("[](){}*#_=:- \t"))[0]
    plain = " ".join(re.sub(r"[^\w']+|_", " ", before_remark).split())
    for role, pattern in _NAMES.items():
        if match := pattern.fullmatch(plain):
            return role, match.groupdict().get("letter") or role.value
    return None


def name_of(role: Role, tune: str) -> str:
    """One that `read_name` reads. Parts are told apart by their letters."""
    return f"{role} {tune.upper()}" if role == Role.PART and tune != role else role.value


def times_in(name: str) -> int:
    """2 for "Chorus x2"."""
    match = _TIMES.search(name.lower())
    return int(match[match.lastindex or 0]) if match else 1
