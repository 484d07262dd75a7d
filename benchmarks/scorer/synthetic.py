"""Short made-up streams, of kinds that the real sets hardly have."""

import random
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from clustering.model.documents import Document
from clustering.text.languages import language
from clustering.text.word_lists import STOP_WORDS, roles

_DAY = datetime(2026, 1, 1, tzinfo=UTC)


class TemplateMaker:
    """Makes short streams of a few real stories, with copies of their reports on other subjects.

    A copy has other names or, as in a press release on a market, other nouns in its title.
    """

    def __init__(self, unrelated, prose):
        self._rng, self._unrelated = random.Random(1), unrelated
        text = " ".join(document.text for document in unrelated + prose)
        self._lower = Counter(re.findall(r"\b[a-z]+", text))
        capitalised = set(re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}", text))
        self._names = sorted(filter(self._is_name, capitalised))
        self._nouns = sorted(filter(self._is_noun, self._lower))

    def stream(self, labelled_documents):
        rng, stories = self._rng, defaultdict(list)
        for document, label in labelled_documents:
            stories[label].append(document)
        unrelated = rng.sample(self._unrelated, rng.choice([0, 0, 20, 200]))
        stream = []
        for label in rng.sample([k for k, v in stories.items() if len(v) > 1], rng.randint(2, 8)):
            start = rng.randrange(len(stories[label]) - 1)
            reports = list(map(self._shortened, stories[label][start : start + rng.randint(2, 5)]))
            stream += [(report, label) for report in reports]
            if rng.random() < 0.3:
                stream.append((self._updated(*reports[:2]), label))
            copy = rng.choice([self._renamed, self._renamed, self._reworded])
            copies = (copy(reports[0]) for _ in range(rng.choice([0, 0, 1, 2, 4])))
            stream += [(copy, (label, number)) for number, copy in enumerate(copies) if copy]
        rng.shuffle(stream)
        stream = [(document, None) for document in unrelated] + stream
        return _paced(stream, timedelta(minutes=rng.choice([0, 5, 20])))

    def _is_name(self, word):
        lower = word.lower()
        is_plain = self._lower[lower] >= 3 or lower in STOP_WORDS or roles([lower], "en")[0]
        return word[0].isupper() and len(word) > 2 and not is_plain

    def _is_noun(self, word):
        """Roughly: any word that is neither common nor a name."""
        return self._lower[word] >= 3 and language("en").centibels.get(word, 999) > 420

    def _shortened(self, document):
        sentences = self._rng.choice(
            [0, 0, 1, 2, 3] if len(document.title.split()) > 4 else [1, 2, 3]
        )
        opening = re.split(r"(?<=[a-z][.?!])\s+", document.text)[:sentences]
        return replace(document, text=" ".join(opening)[:600])

    def _renamed(self, document):
        rng, names, numbers = self._rng, {}, {}
        kept, renumbered, dropped = map(rng.choice, ([0, 0, 0.2], [0, 0.7], [0, 0, 0.1, 0.2]))

        def swap(match):
            word = match[0]
            if word[0].isdigit():
                other = str(rng.randint(1, 99)) if rng.random() < renumbered else word
                return numbers.setdefault(word, other)
            if self._is_name(word):
                other = word if names and rng.random() < kept else rng.choice(self._names)
                return names.setdefault(word.lower(), other)
            return "" if rng.random() < dropped else word

        title, text = (re.sub(r"\w+", swap, field) for field in (document.title, document.text))
        return replace(document, title=title, text=text) if names else None

    def _updated(self, document, later):
        """The same report with other figures, under a later report's title. It is no template."""
        text = re.sub(r"\b\d\d?\b", lambda _: str(self._rng.randint(1, 99)), document.text)
        return replace(document, title=later.title, text=text)

    def _reworded(self, document):
        rng = self._rng
        in_title, in_text = (re.findall(r"\w+", f.lower()) for f in (document.title, document.text))
        subject = [word for word in in_title if self._is_noun(word) and word in in_text]
        words = {word: rng.choice(self._nouns) for word in subject[: rng.randint(2, 3)]}
        numbers = {word: str(rng.randint(1, 99)) for word in in_title + in_text if word.isdigit()}
        if len(words) < 2:
            return None

        def swap(match):
            other = (words | numbers).get(match[0].lower(), match[0])
            return other.title() if match[0].istitle() else other

        title, text = (re.sub(r"\w+", swap, field) for field in (document.title, document.text))
        return replace(document, title=title, text=text)


def foreign_templates(rng, reports):
    """Real stories in one language, and single sentences of them with their rare words changed."""
    code = reports[0][0].lang
    known, unit = language(code).centibels, r"\w\w" if code == "zh" else r"[^\W\d]{4,}"
    is_cased = code not in ("ar", "zh")

    def rare(text):
        words = re.findall(unit, text)
        return [w for w in words if known.get(w.lower(), 999) > 480 and w.istitle() == is_cased]

    pool = rare(" ".join(document.text for document, _ in rng.sample(reports, 10)))
    labels = set(rng.sample(sorted({label for _, label in reports}), rng.choice([2, 5, 40])))
    stream = [(document, label) for document, label in reports if label in labels]
    for number, (document, _) in enumerate(rng.sample(reports, 4)):
        sentence = rng.choice(re.split(r"(?<=[.?!] )|(?<=\u3002)", document.text))[:200]
        slots = rare(sentence)[: rng.randint(1, 3)]
        for copy in range(rng.randint(2, 5) * bool(slots)):
            text = sentence
            for slot in slots:
                text = text.replace(slot, rng.choice(pool))
            title = text[: text.find(" ", 50) % (len(text) + 1)] if number % 2 else ""
            stream.append((Document("", title, text, lang=code), (number, copy)))
    rng.shuffle(stream)
    return _paced(stream, timedelta(minutes=rng.choice([0, 5, 20])))


def unknown_language(rng):
    """Stories in words that no list knows, whose reports share a vocabulary or edit one text."""

    def words(count):
        stems = ("".join(rng.choices("bdfgklmnprstvaeiou", k=8)) for _ in range(count))
        return [stem + rng.choice(ends) for stem in stems]

    ends, stream = rng.choice(["a", "a", "a1", "1"]), []
    titles = rng.choice(["", "", "{} {}", "Report {number}", "On {} and {}"])
    for story in range(rng.choice([1, 2, 5, 20])):
        vocabulary = words(int(8 * 30 ** rng.random()))
        is_edited, share, own = rng.random() < 0.3, rng.uniform(0.55, 0.95), rng.uniform(0, 0.35)
        drift = rng.choice([0, 0, 0.2])
        for number in range(rng.choice([2, 3, 5, 10, 40, 100])):
            if rng.random() < drift:
                vocabulary = vocabulary[1:] + words(1)
            if is_edited:
                text = [word if rng.random() > own / 2 else words(1)[0] for word in vocabulary]
            else:
                text = rng.sample(vocabulary, int(share * len(vocabulary)))
                text += words(int(own * len(vocabulary)))
            title = titles.format(*text, number=number)
            stream.append((rng.random() * 5 + number, Document("", title, " ".join(text)), story))
    stream = [(document, story) for _, document, story in sorted(stream, key=lambda e: e[0])]
    return _paced(stream, timedelta(rng.choice([0, 0, 1, 7])) / len(stream))


def _paced(stream, pace):
    return [(replace(d, published_at=_DAY + i * pace), k) for i, (d, k) in enumerate(stream)]
