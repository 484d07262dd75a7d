"""Tells a short text that may be a news flash from a notice, by its wording alone.

A flash names people, places and dates. A notice speaks to the reader, or of the website.
"""

import re
from functools import lru_cache

import numpy as np

from clustering.native.instructions import borrowed
from clustering.native.kernel import Bytes, Ints, Longs, kernel
from clustering.text.analyser import Tokenised
from clustering.text.capitals import CAPITAL, NO_CASE, letter_case, letter_cases
from clustering.text.lexicon import CENTIBELS, END, HAS_DIGIT, ROLE
from clustering.text.word_lists import ARTICLE

_MAX_WORDS = 80
"""A longer text is no flash. Its titles are likely to use some of its words."""
_RARE_CENTIBELS = 500
"""Where a capital is no evidence, a word this rare may be a name."""
_WEBSITE_WORDS = "cookie|javascript|browser|captcha|copyright"
_NOTICE_WORDS = {
    "ar": r"يرجى|الرجاء|اشترك|مشتركين|تصفح",
    "de": r"ihre?[mnrs]?\b|ihnen\b|dein|bitte\b|abo|artikel",
    "en": r"your?\b|please\b|subscri|sign (?:in|up)\b|log ?in\b|click|read more|this article",
    "es": r"usted|tus?\b|nuestr|suscr|navegador",
    "fr": r"vous\b|votre\b|vos\b|veuillez|abonn|navigateur",
    "he": r"אנא\b|שלך\b|מנוי|דפדפן",
    "hi": r"आप(?:क|\s)|कृपया|सब्सक्र",
    "it": r"tu[aoe]\b|nostr|abbona",
    "ja": "ください|会員|購読|ログイン",
    "ko": "세요|십시오|구독|로그인|무단",
    "nl": r"uw?\b|je\b|jouw\b|abonne",
    "pl": r"twoj|prosimy|zaloguj|prenumer|subskry",
    "pt": r"você|noss[ao]|assinante|assine|navegador",
    "ru": r"вы\b|ваш|пожалуйста|подписк|подписчик|браузер",
    "tr": r"lütfen|abone|çerez|tarayıcı",  # noqa: RUF001
    "uk": r"ви\b|ваш|будь ласка|передплат|браузер",
    "zh": "[您你]|(?<![申邀])[请請]|会员|會員|订阅|訂閱|登录|登入|本文",
}
"""By language, how the words start that address a reader or speak of access to a website."""
_JOINED = ("ar", "he", "ja", "ko", "zh")
"""In these languages, no space need come before such a word."""


def possible_flashes(tokenised: Tokenised) -> Bytes:
    """For each article, whether its whole text reads as a flash."""
    scan, codes = tokenised.scan, tokenised.languages
    flags = np.array([code in _NOTICE_WORDS for code in codes], np.uint8)
    text = np.frombuffer(scan.text, np.uint8)
    _find_named(
        text, scan.spans, scan.bounds, tokenised.words, tokenised.attributes, letter_cases(), flags
    )
    offsets = scan.offsets.tolist()
    for place in np.flatnonzero(flags).tolist():
        body = scan.text[offsets[2 * place] : offsets[2 * place + 1]].decode().lower()
        flags[place] = not _notice_pattern(codes[place]).search(f" {body}")
    return flags


@lru_cache(256)
def _notice_pattern(code: str) -> re.Pattern[str]:
    boundary = "" if code in _JOINED else r"\W"  # A search skips ahead to it, but not to a \b.
    return re.compile(
        f"{boundary}(?:{_WEBSITE_WORDS}|{_NOTICE_WORDS.get(code, _NOTICE_WORDS['en'])})"
    )


@kernel
def _find_named(
    text: Bytes,
    spans: Ints,
    bounds: Longs,
    words: Ints,
    attributes: Ints,
    cases: Bytes,
    flags: Bytes,
) -> None:
    """Set `flags` to whether each text is short, and has a name and a second name or a number.

    On entry, `flags` says whose language has notice words. Rarity alone is weak evidence, so only
    in those languages does it make a name in a script without case.
    """
    text, cases = borrowed(text), borrowed(cases)
    for document in range(len(flags)):
        start, stop = bounds[2 * document], bounds[2 * document + 1]
        names = numbers = capitals = length = 0
        for at in range(start, stop if stop - start <= _MAX_WORDS else start):
            if words[at] == END:
                continue
            case = letter_case(text, spans[at, 0], cases)
            is_rare = attributes[words[at], CENTIBELS] >= _RARE_CENTIBELS
            length, capitals = length + 1, capitals + (case == CAPITAL)
            if attributes[words[at], HAS_DIGIT]:
                numbers += 1
            elif case == NO_CASE:
                names += is_rare and flags[document] > 0
            elif case == CAPITAL:
                is_first = at == start or words[at - 1] == END
                names += is_rare if is_first else attributes[words[at - 1], ROLE] < ARTICLE
        is_title_case = 4 * capitals > 3 * length
        flags[document] = names > 0 and names + numbers > 1 and not is_title_case
