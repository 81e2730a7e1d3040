import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamtm.text.stems import stems_of
from streamtm.text.tokenizer import Tokenizer
from streamtm.text.words import MAX_WORD_LETTERS, MAX_WORDS

TOKENIZE = Tokenizer()


def words(text):
    return TOKENIZE([text]).to_lists()[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The FERRY is late", "ferry late"),
        ("fog https://t.co/a1?x=y#z www.port.example/n bit.ly/3 pic.host.example/q ahead", "fog ahead"),
        ("cut off http://t.c… ", "cut"),
        ("ferry:http://t.co/x", "ferry"),
        ("wind/rain 3.5/10", "wind rain"),
        ("RT @port_news: @fern.toot.example fog, ask help@port.example", "fog ask help"),
        ("#Ferry ferry ＃ferry", "ferry ferry ferry"),
        ("fog &amp; rain &amp;amp; wind &lt;3 caf&eacute; &#x66;og &amp…", "fog rain wind café fog"),
        ("salt&notes", "salt notes"),
        ("Café cafe\u0301 ＣＡＦÉ 𝐟𝐞𝐫𝐫𝐲 ﬁre", "café café café ferry fire"),
        ("Straße İSTANBUL'da Brand™", "straße istanbul brand"),
        ("fer\u00adry", "ferry"),
        ("won't sail, can’t dock, captain's log", "sail dock captain log"),
        ("C# or C++ in 2027, gate 7, B52", "c# c++ 2027 gate b52"),
        ("fire🔥🔥 👍🏽 ❤️ 🇳🇴🇸🇪", "fire 🔥 🔥 👍 ❤ 🇳🇴 🇸🇪"),
        ("Паром ОТМЕНЁН", "паром отменён"),
        ("نَهْر النيـــل", "نهر النيل"),
        ("नदी किनारा", "नदी किनारा"),
        ("渡轮停航，雾", "渡 渡轮 轮 轮停 停 停航 航 雾"),
        ("フェリーが欠航", "フェリー 欠 欠航 航"),
        ("ﾌｪﾘｰ iPhone手机", "フェリー iphone 手 手机 机"),
        ("หมอกลง", "หมอ มอก อกล กลง"),
        ("ありがとう", "ありが りがと がとう"),
        ("#SaveTheFerry #NYCFerry2027 #FOG", "savetheferry save ferry nycferry2027 nyc ferry 2027 fog"),
        ("one\0two", "one two"),
        ("the and of !!! @someone", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_content_words_are_not_stop_words():
    assert words("fire help world uk war die") == ["fire", "help", "world", "uk", "war", "die"]


@pytest.mark.parametrize(
    "forms",
    [
        "ferry ferries",
        "crash crashes crashed crashing",
        "inundación inundaciones INUNDACION",
        "Straße strasse",
        "паром парома паромы паромах",
        "otobüslerde otobüslerin",
        "العبارة عبارة والعبارة",
        "여객선 여객선이 여객선은",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    stems = stems_of(words(forms))
    assert len(stems) == len(forms.split())
    assert len(set(stems)) == 1


def test_different_words_keep_different_stems():
    stems = stems_of(words("bus buy boss bos plan plant fire firm 渡轮 कल काल"))
    assert len(set(stems)) == len(stems)


def test_limits():
    assert len(words("ferry " * 1000)) == MAX_WORDS
    assert words(f"{'a' * (MAX_WORD_LETTERS + 1)} ferry") == ["ferry"]


@given(st.lists(st.text(st.characters() | st.sampled_from("@#&;:/.'t+\0\ud83dก渡あ🇳ﷺ\u200d"), max_size=60)))
def test_any_text_gives_the_same_words_alone_and_in_a_batch(texts):
    together = TOKENIZE(texts).to_lists()
    assert together == [words(text) for text in texts]
    assert all(word and word.split() == [word] for post in together for word in post)
    assert all(len(stems_of(post)) == len(post) for post in together)
