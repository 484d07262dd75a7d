"""What part a word can play in a name that is shown. Matching does not read it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

from clustering.text.languages import common_words, word_frequencies

DISTINCTIVE, CASELESS, ORDINARY, DOUBTFUL = range(4)
"""These can be a name alone. ORDINARY may be an everyday word, as `Apple` or `Gate`.
DOUBTFUL is a German word that is known neither as a name nor as a common noun."""
GENERIC, TAKES_OF, DEMONYM, PARTICLE, OF, AND = range(4, 10)
"""These can be part of a name. TAKES_OF is a generic word that `of` may follow, as `Bank`."""
NO_PART, LOCATIVE, TITLE, SUFFIX, KIND_OF_PLACE = range(10, 15)
"""These are left out of a name. The last four are cues: a name follows a LOCATIVE or a TITLE, and
precedes a SUFFIX or a KIND_OF_PLACE. Most scripts without case show names in no other way."""

_LISTED = {
    ORDINARY: "two three four five six seven eight nine ten",
    GENERIC: """
        act agreement agriculture airport annual army assembly authority bad bill board bond bonds
        budget business cabinet capital center central centre chapter christmas city class club
        commerce committee company conference corporation county credit current data day defence
        defense development district division drug east eastern economic economy education electric
        electronics energy enterprises entertainment exchange federal finance financial first food
        foreign fund general global government govt group health high holding holdings home hospital
        industrial industries industry insurance international investment labor labour latest
        management market meeting national navy net new news north northern note office opposition
        parliamentary party petroleum plan police poor power prior products program programme
        project province public report reserve resources road savings school second securities
        security series service services south southern standard state states station street supreme
        system systems technologies technology third today tourism trade trust unit united west
        western world year
    """,
    TAKES_OF: """
        academy administration agency association bank bureau chamber church college commission
        council court department federation gulf house institute isle league ministry museum
        organisation organization port republic sea society strait union university
    """,
    DEMONYM: """
        afghan african algerian american arab arabian argentine asian australian austrian
        bangladeshi belgian bolivian brazilian british buddhist canadian catholic chilean chinese
        christian colombian cuban czech danish dutch ecuadorean egyptian english ethiopian european
        filipino finnish french german ghanaian greek hindu hungarian indian indonesian iranian
        iraqi irish islamic israeli italian japanese jewish jordanian kenyan korean kuwaiti lankan
        lebanese libyan malaysian mexican moroccan muslim nepali nigerian norwegian pakistani
        palestinian peruvian philippine polish portuguese qatari romanian russian saudi scottish
        sinhala sinhalese soviet spanish sudanese swedish swiss syrian taiwanese tamil thai turkish
        ukrainian venezuelan vietnamese welsh zambian
        democrat democrats islamist islamists republican emirati kurdish kurds
    """,
    PARTICLE: "al bin da de del della den der di dos du el ibn la van von",
    OF: "of",
    AND: "and",
    NO_PART: """
        aa aaa ai aids avg baa bb bbb bst cd cds cdt cet cpi csr cst ct cts dlr dlrs dna ecus edt
        esg est eur gbp gdp gmt gnp hiv icu inr ipo lkr mln mou msme oper pc pct pdt pst qr qtly qtr
        revs rs shr shrs sme smes tv usd utc vat
        முகாமைத்துவ வரவு மாளிகை මූලස්ථාන කාර්යාල විශේෂඥ සහකාර කොට්ඨාස කොට්ඨාශයේ බව වරුන් වරයාගේ
        ජ්යෙෂ්ඨ ජේෂ්ඨ
    """,
    TITLE: """
        admiral ambassador attorney capt ceo chair chairman chairperson chairwoman chancellor chief
        col commissioner deputy dig director dr exchequer executive gen gov governor hon judge
        leader lt mayor minister ministers mp mps officer pm prelate premier president prime prof
        professor rep representative rev secretary sen senator sgt sir speaker spokesman
        spokesperson spokeswoman ven vice
        அமைச்சர் ஜனாதிபதி பிரதமர் உறுப்பினர் தலைவர் செயலாளர் கலாநிதி பேராசிரியர் ஆளுநர் நீதவான்
        நீதிபதி பணிப்பாளர் தவிசாளர் சபாநாயகர் நடிகர் நடிகை இயக்குநர் முதல்வர் தூதுவர் சட்டத்தரணி
        ජනාධිපති අමාත්ය ඇමති ඇමැති අග්රාමාත්ය අගමැති මන්ත්රී නායක සභාපති ලේකම් ආචාර්ය මහාචාර්ය
        මහේස්ත්රාත් නීතිඥ කථානායක කතානායක ආණ්ඩුකාර පොලිස්පති සංවිධායක අධිකාරි
        प्रधानमंत्री राष्ट्रपति मुख्यमंत्री मंत्री अध्यक्ष सांसद विधायक श्री
        الرئيس الوزير الشيخ الملك الأمير السيناتور الدكتور القاضي مدينة ولاية محافظة بلدة جزيرة شركة
    """,
    SUFFIX: """
        ab ag co corp cos gmbh inc jr llc lp ltd nv plc pte pty pvt sa spa sr
        මහතා මහතාගේ මහතාට මහත්මිය මෙනවිය
    """,
}
_PARTS = {word: part for part, words in _LISTED.items() for word in words.split()}
_PARTS |= {f"{word}s": DEMONYM for word in _LISTED[DEMONYM].split() if word.endswith(("an", "i"))}
_PARTS |= dict.fromkeys(["tamils", "muslims", "soviets", "arabs"], DEMONYM)

_INFLECTION_CENTIBELS = 120
"""A word inflects if another of its forms is at most this much rarer."""
_ENGLISH_ENDINGS = ("s", "es", "ed", "ing", "ly", "est")
_GERMAN_ENDINGS = ("e", "n", "en", "es")
_GERMAN_SHORTENED = (*_GERMAN_ENDINGS, "em", "er")
"""A name can gain `er`, as in `Berliner`, so only its loss shows a word that is no name."""
_BASE_CENTIBELS = 50
"""The stricter margin for a word's base, and for an `s`, which a name's genitive has too."""
_ABROAD_CENTIBELS = 220
"""A name is at most this much rarer in English text than in German. Most nouns are far rarer."""
_SURELY_ABROAD_CENTIBELS = 130
"""Beyond this, some are German nouns that English text quotes."""
_GERMAN_NOUN = re.compile(r".{3,}(ung|heit|keit|schaft|tion|tät|nis|ismus|ik|enz|ie|iger?)(en)?")
_GERMAN_PLACE = re.compile(r".{3,}(land|reich|burg|berg|stadt|dorf|hausen)")
"""Places are compounds too."""
_GERMAN_LOCATIVES = ("in", "aus")
_NOUN_COMPOUNDS = 3
"""A word that ends this many common compounds is a noun."""
_SHORTEST_HEAD = 4
"""Letters of a compound's last part. Shorter words end too many names by chance."""

_KIND_OF_PLACE = re.compile(
    "மாவட்டத்|மாவட்ட$|பொலிஸ்$|பிரதேச$|பிரதேசத்|நகரில்|நகர$|கிராமத்|கங்கை|மாநிலத்"
    "|දිස්ත්රික්කය|දිස්ත්රික්$|පොලිසිය$|ප්රාදේශීය|ප්රදේශයේ|නගරය|නගර$|ගඟ|ජලාශය"
)
_TAMIL_OR_SINHALA = re.compile("[\u0b80-\u0bff\u0d80-\u0dff]")
_VERBS = """
    ள்ளார் த்தார் ந்தார் யடுத்து ன்றார் கிறார் ட்டார் ண்டார் னார் னர்
    ள்ளது கிறது ட்டது தாக ும் த்த ட்ட ள்ள ந்த ிய ான மாக போது
    යි වන කළ මින් ේය වූ ේදී විය වත්
"""
_CASES = "வின் யின் த்தின் வில் யில் த்தில் ிடம் ுடன் க்கு வுக் வை த்தை ්ගේ ුවේ ්ට"
_ENDINGS = (*_VERBS.split(), *_CASES.split())
"""Endings of Tamil and Sinhala verbs, adjectives and cases. Such words are as rare as names."""
_RARE_MEANS_NAME = {"ar", "bn", "fa", "he", "hi", "ur"}
"""Languages without case whose word lists cover ordinary text, so that a rare word is a name."""


def name_parts(words: Sequence[str], code: str) -> list[int]:
    """The part of each word of a language, given in lower case and without joiners."""
    if code in _RARE_MEANS_NAME:
        return [_PARTS.get(word, DISTINCTIVE) for word in words]
    if code == "de":
        return [_PARTS.get(word) or _german(word) for word in words]
    parts = _english_parts()
    return [
        parts.get(word) or (DISTINCTIVE if word.isascii() else _unlisted(word)) for word in words
    ]


@cache
def _english_parts() -> dict[str, int]:
    """The listed words, and those that have another form of about the same frequency."""
    centibels, ordinary = common_words("en"), set()
    for ending in _ENGLISH_ENDINGS:
        for form in [word for word in centibels if word.endswith(ending)]:
            stem = form.removesuffix(ending)
            for base in (stem, f"{stem}e") if ending[0] in "ei" else (stem,):
                if len(base) > 3 and base in centibels:
                    ordinary.add(form)
                    if centibels[form] - centibels[base] <= _INFLECTION_CENTIBELS:
                        ordinary.add(base)
    return dict.fromkeys(ordinary, ORDINARY) | _PARTS


def _german(word: str) -> int:
    """Every German noun has a capital, so the word itself must show that it is a name."""
    if word in _GERMAN_LOCATIVES:
        return LOCATIVE
    if word in _english_parts() or _inflects(word):
        return NO_PART
    if (gap := _rarer_abroad(word)) <= _ABROAD_CENTIBELS and _compounds()[word] < _NOUN_COMPOUNDS:
        return DISTINCTIVE if gap <= _SURELY_ABROAD_CENTIBELS else ORDINARY
    if _GERMAN_NOUN.fullmatch(word):
        return NO_PART
    is_noun = any(map(_inflects, _heads(word))) and not _GERMAN_PLACE.fullmatch(word)
    return NO_PART if is_noun else DOUBTFUL


def _heads(word: str) -> list[str]:
    """What the last part of a word could be, if it is a compound."""
    return [word[at:] for at in range(3, len(word) - _SHORTEST_HEAD + 1)]


def _inflects(word: str) -> bool:
    """Whether a common German word has a longer or shorter form of about the same frequency."""
    centibels = common_words("de")
    if word not in centibels:
        return False
    longer = (word + ending for ending in _GERMAN_ENDINGS)
    bases = [word.removesuffix(ending) for ending in _GERMAN_SHORTENED if word.endswith(ending)]
    return any(
        form in centibels and centibels[form] <= centibels[word] + margin
        for forms, margin in (
            (longer, _INFLECTION_CENTIBELS),
            ([*bases, f"{word}s"], _BASE_CENTIBELS),
        )
        for form in forms
    )


def _rarer_abroad(word: str) -> float:
    """In centibels, how much rarer a word is in English text than in German."""
    german, english = common_words("de"), _all_english()
    return english.get(word, math.inf) - german.get(word, next(reversed(german.values())))


@cache
def _all_english() -> dict[str, int]:
    return word_frequencies("en", "large")


@cache
def _compounds() -> Counter[str]:
    """How many common German compounds each word ends."""
    german = common_words("de")
    return Counter(
        head
        for word in german
        for head in _heads(word)
        if word.removesuffix(head).removesuffix("s") in german
    )


def _unlisted(word: str) -> int:
    if word < "\u0590" or word != word.upper():
        return NO_PART if _TAMIL_OR_SINHALA.search(word) else DISTINCTIVE
    if _KIND_OF_PLACE.match(word):
        return KIND_OF_PLACE
    return NO_PART if word.endswith(_ENDINGS) else CASELESS
