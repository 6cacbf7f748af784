import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from models.lyrics.dictionary import entries
from models.lyrics.numbers import spell_numbers
from models.lyrics.sheet import read_sheet, read_stanzas
from models.lyrics.words import read_words

CLEAN = "I'm runnin' to the café\nHello, don't go"


def sounds(text):
    return " ".join(phone for word in read_words(text) for phone in word.phones)


def events(text):
    return [piece for line in read_sheet(text) for word in line.words for piece in word.lyrics]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("runnin'", "R AH1 N IH0 N"),
        ("dreamin", "D R IY1 M IH0 N"),
        ("'cause", "K AH0 Z"),
        ("sooooo", "S OW1"),
        ("'hello'", "HH AH0 L OW1"),
        ("moonlight's", "M UW1 N L AY2 T S"),
        ("XTC", "EH1 K S T IY1 S IY1"),
        ("you & me", "Y UW1 AH0 N D M IY1"),
    ],
)
def test_forms_that_songs_use_are_pronounced(text, expected):
    assert sounds(text) == expected


@pytest.mark.parametrize(("word", "syllables"), [("blorft", 1), ("Zendaya", 3), ("glimmerous", 3), ("snorkish", 2)])
def test_unknown_words_are_sounded_out(word, syllables):
    assert word.lower() not in entries()
    assert len(read_words(word)[0].stresses) == syllables


@pytest.mark.parametrize(
    ("digits", "words"),
    [
        ("17", "seventeen"),
        ("1999", "nineteen ninety nine"),
        ("2005", "two thousand five"),
        ("1,000,000", "one million"),
        ("21st", "twenty first"),
        ("80s", "eighties"),
        ("$5", "five dollars"),
        ("9:05", "nine oh five"),
        ("3am", "three a.m."),
        ("007", "zero zero seven"),
        ("100%", "one hundred percent"),
    ],
)
def test_numbers_are_sung_as_people_say_them(digits, words):
    assert spell_numbers(digits).strip() == words


@pytest.mark.parametrize(
    "split",
    ["hel- lo", "run- nin'", "ra- di- o", "lit- tle", "lone- ly", "walk- ing", "did- n't", "some- thing", "be- ing"],
)
def test_words_are_split_under_their_notes(split):
    assert events(split.replace("- ", "")) == split.split()


@given(st.sampled_from([word for word in entries() if word.isalpha() and len(word) > 4]))
def test_the_pieces_of_a_word_spell_it(text):
    (word,) = read_words(text)
    assert "".join(piece.rstrip("-") for piece in word.lyrics) == text
    assert len(word.lyrics) == len(word.stresses)
    assert "-" not in word.lyrics


@given(st.text(max_size=30))
def test_any_text_is_pronounced_or_refused(text):
    try:
        lines = read_sheet(text)
    except InputError as error:
        assert error.field == "lyrics"
    else:
        assert all(len(word.lyrics) == len(word.stresses) > 0 for line in lines for word in line.words)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n",
        CLEAN.replace("'", "’"),
        "Verse 1:\n" + CLEAN.replace("\n", "\n\n[Chorus]\n"),
        "  " + CLEAN.replace(" ", "\xa0\t"),
        CLEAN.replace("Hello", "Hel-lo"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("Hello,", "“Hello…”"),
        CLEAN.upper(),
        CLEAN.replace("don't", "DON'T"),
        "**VERSE ONE**\n" + CLEAN,
        "Verse 1: " + CLEAN,
        "[Verse 1: Ann]\r" + CLEAN.replace("\n", "\r[softly]\r"),
        "[C]" + CLEAN.replace("café", "[Am7]café [G]"),
    ],
)
def test_lyrics_as_people_type_them_are_sung_like_clean_ones(typed):
    assert events(typed) == events(CLEAN)


def test_rhyme_runs_from_the_last_stressed_vowel():
    night, tonight, moonlight, nine = (word.rhyme for word in read_words("night tonight moonlight nine"))
    assert night == tonight == moonlight != nine


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hello\nпривет", "line 2: 'привет' is not English"),
        ("Te quiero con toda mi alma\nY no puedo vivir sin ti", "'Te quiero con toda mi alma' is not English"),
        ("Je pense à toi dans la nuit", "is not English"),
        ("Ich gehe durch die dunkle Stadt", "is not English"),
        ("Sinun silmäsi loistavat kuin tähdet taivaalla", "is not English"),
        ("...\n\n", "no words"),
        ("la " * 50, "line 1 has over 40 syllables"),
    ],
)
def test_unusable_lyrics_are_refused_with_the_line(text, message):
    with pytest.raises(InputError, match=message):
        read_sheet(text)


@pytest.mark.parametrize(
    "text",
    ["Shoo be doo wop, sha na na", "Rio de Janeiro, here I come", "Zendaya and Timothée", "Do re mi fa sol la ti"],
)
def test_names_and_nonsense_are_not_taken_for_another_language(text):
    assert read_sheet(text)[0].text == text


@pytest.mark.parametrize(
    "headings",
    [
        ("[intro]", "[verse]", "[chorus]", "[inst]", "[bridge]", "[chorus]\n[chorus]"),
        ("Intro:", "Verse 1:", "CHORUS", "(Guitar solo)", "Bridge", "Repeat chorus x2"),
        ("[Intro]", "1st verse", "# Refrain", "[Instrumental Break]", "Middle 8:", "[Hook] (2x)"),
    ],
)
def test_headings_in_any_form_give_the_same_stanzas(headings):
    stanzas = read_stanzas("{}\n{}\nfirst\n\nsecond\n{}\nhold on\n{}\n{}\nover\n{}".format(*headings))
    assert [(stanza.role, [line.text for line in stanza.lines]) for stanza in stanzas] == [
        ("intro", []),
        ("verse", ["first", "second"]),
        ("chorus", ["hold on"]),
        ("inst", []),
        ("bridge", ["over"]),
        *[("chorus", ["hold on"])] * 2,
    ]


@pytest.mark.parametrize(
    "line", ["Bridge", "Chorus, sing it loud", "(Hold on)", "Listen: it is over", "Verse after verse"]
)
def test_a_line_that_only_looks_like_a_heading_is_sung(line):
    assert [sung.text for sung in read_sheet(f"one\n{line}")] == ["one", line]
