"""The seeded texts, and every kind of click."""

import random
import string
from itertools import product

from deskq_worker.desktop.protocol import Clicking

LONGEST = 2000
_WORDS = ("1000", "22.55", "Coffee", "bookkeeper", "Mississippi", "aAaA", "0.00", "x<y", "--", "''")
_ALPHABETS = {
    string.ascii_lowercase + " ": 8,
    string.ascii_letters + string.digits: 4,
    string.punctuation: 2,
    "áàâäãåçéèêëíîïñóôöõøúùûüßÁÉÈÑÖÜŁłŠšžğİı€": 2,
    "".join(map(chr, range(0x4E00, 0x5200))) + "あいうえおカタナー한글서울、。": 1,
}
_BREAKS = ("\t", "\t", "\t\t", "\n")
_PIECES_PER_BREAK = 6


def texts(count, seed):
    """The first has 1 character and the second the most. Half of the rest have 12 or fewer."""
    chance = random.Random(seed)
    lengths = [1, LONGEST] + [_length(chance) for _ in range(count - 2)]
    return [_text(chance, length) for length in lengths[:count]]


def _length(chance):
    return round(LONGEST ** chance.betavariate(1.5, 3))


def _text(chance, length):
    text = ""
    while len(text) < length:
        # A long text is prose, in which breaks are further apart than in a row of fields.
        is_break = chance.random() < 1 / (_PIECES_PER_BREAK + length / 100)
        text += chance.choice(_BREAKS) if is_break else _piece(chance)
    return text[:length]


def _piece(chance):
    if chance.random() < 0.2:
        return chance.choice(_WORDS)
    [alphabet] = chance.choices(list(_ALPHABETS), list(_ALPHABETS.values()))
    characters = chance.choices(alphabet, k=chance.randint(1, 8))
    return "".join(each * chance.choices((1, 2, 5), (16, 3, 1))[0] for each in characters)


def clicks():
    """Each is far from the one before, so that no two are taken for a double click."""
    modifiers = ((), ("shift",), ("ctrl",), ("alt",), ("ctrl", "shift"))
    kinds = product(modifiers, ("left", "right", "middle"), (1, 2, 3))
    return [
        Clicking(((0.2 + 0.1 * (number % 5), 0.5),), keys, button, count)
        for number, (keys, button, count) in enumerate(kinds)
    ]
