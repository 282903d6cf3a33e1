"""The first half of a frame: every likely way in which each hypothesis can go on.

A hypothesis is a text and its last token. The scorer's look-ahead is exact, so more text never
raises the model's score, and most candidates can be refused before the scorer is asked.
"""

import math

import numpy as np

from corpora.support.kernels.lean_kernels import lean_kernel
from lm_builder.models.text_scorer.cuts import (
    GAP_BYTE,
    STATE_ROOM,
    TextModel,
    is_between_words,
    read_text,
)
from lm_builder.models.text_scorer.prefix_mass import slot_of
from lm_builder.models.text_scorer.prefix_tree import TOP
from lm_builder.models.text_scorer.scorer import START
from lm_builder.ngram.trie import ABSENT, find_child
from lm_builder.recognition.acoustic.frames import LogProbabilities
from lm_builder.recognition.search.hotword_tree import HotwordTree
from lm_builder.recognition.search.records import NONE, TRANSITION_BITS, Record, Room
from lm_builder.recognition.search.spellings import END_ENTRY, GAP_ENTRY, Place, Spellings

_SURPRISE_SHARE = 0.7
"""A token that sounds unlikely is seldom the model's favourite either. So it is only tried with
room to spare: this share of how much worse it sounds than the best token."""
_HASH_FACTOR = 0x100000001B3
_FIRST, _LATER = int(Place.FIRST), int(Place.LATER)


@lean_kernel
def expand(
    model: TextModel,
    spellings: Spellings,
    hot: HotwordTree,
    room: Room,
    frame: LogProbabilities,
    best: int,
) -> None:
    """Fill the room's candidates. The best token goes first, since it sets the threshold."""
    status, blank = room.status[0], spellings.blank
    start_round(room)
    status.candidates, status.threshold = 0, -math.inf
    ceiling, may_last = -math.inf, _bit_of(blank)
    for number in range(status.hypotheses):
        ceiling = max(ceiling, _ceiling(spellings, status, room.hypotheses[number]))
        may_last |= _bit_of(room.hypotheses[number].token)
    for turn in range(-2, len(frame)):
        token = best if turn == -2 else blank if turn == -1 else turn
        heard = np.float64(frame[token])
        if ceiling + heard + _most_bonus(spellings, status, token) < status.threshold:
            continue
        if (turn > -2 and token == best) or (turn > -1 and token == blank):
            continue
        hope = _hope(spellings, status, frame, token, best)
        if ceiling + hope < status.threshold and not may_last & _bit_of(token):
            continue
        for number in range(status.hypotheses):
            before = room.hypotheses[number]
            if token == blank or token == before.token:
                if before.score + heard >= status.threshold:
                    room.scratch[0] = before
                    after = room.scratch[0]
                    after.score, after.token = before.score + heard, token
                    after.sounded = before.sounded if token == blank else status.frame
                    _offer(spellings, room, after)
            elif _ceiling(spellings, status, before) + hope >= status.threshold:
                _begin_token(model, spellings, hot, room, before, token, heard)


@lean_kernel
def stays_silent(spellings: Spellings, room: Room, frame: LogProbabilities, best: int) -> bool:
    """Whether all hypotheses are in a blank, and no token of this frame is worth a try."""
    status, ceiling = room.status[0], -math.inf
    for number in range(status.hypotheses):
        if not best == spellings.blank == room.hypotheses[number].token:
            return False
        ceiling = max(ceiling, _ceiling(spellings, status, room.hypotheses[number]))
    needed = room.hypotheses[0].score + frame[best] - status.frame_width - ceiling
    for token in range(len(frame)):
        if token != best and _hope(spellings, status, frame, token, best) >= needed:
            return False
    return True


@lean_kernel
def expand_to_end(model: TextModel, spellings: Spellings, hot: HotwordTree, room: Room) -> None:
    """Fill the room's candidates with the hypotheses that can end here, each as a sentence."""
    status = room.status[0]
    start_round(room)
    status.candidates, status.threshold = 0, -math.inf
    for number in range(status.hypotheses):
        room.scratch[0] = room.hypotheses[number]
        after = room.scratch[0]
        if after.spelling != TOP:
            continue
        plain, base = _both_scores(hot, after)
        node, after.token, after.hotword = int(after.hotword), spellings.blank, TOP
        for entry in (GAP_ENTRY, END_ENTRY):
            if entry == GAP_ENTRY and is_between_words(room.pool, after.state):
                continue
            plain += _read_entry(model, spellings, room, after, entry)
            if entry == GAP_ENTRY:
                plain = max(plain, base + _hotword_score(hot, node) - status.penalty)
        after.score = plain
        _offer(spellings, room, after)


@lean_kernel
def start_round(room: Room) -> None:
    """Empty the table of slots."""
    room.status[0].round += 1


@lean_kernel
def find_slot(room: Room, key: int) -> Record:
    """The slot of a key in this round. A new one has the index `NONE`."""
    status = room.status[0]
    place = slot_of(key, status.slot_bits)
    while room.slots[place].round == status.round and room.slots[place].key != key:
        place = (place + 1) & (len(room.slots) - 1)
    slot = room.slots[place]
    if slot.round != status.round:
        slot.key, slot.round, slot.index = key, status.round, NONE
    return slot


@lean_kernel
def mixed(key: int, more: int) -> int:
    """A 64-bit hash of a hash and a number."""
    product = (key ^ (more + 1)) * _HASH_FACTOR
    return product ^ (product >> 29 & 0x7FFFFFFFF)


@lean_kernel
def future_key(start: int, hypothesis: Record) -> int:
    """A hash of `start` and of all beside the text that decides how a hypothesis can go on."""
    places = np.int64(hypothesis.spelling) << 32 | hypothesis.hotword
    return mixed(mixed(mixed(start, 0), hypothesis.token), places)


@lean_kernel
def _bit_of(token: int) -> int:
    """A token's place in a rough set of tokens, which may hold a few that were not put in."""
    return 1 << (token & 63)


@lean_kernel
def _most_bonus(spellings: Spellings, status: Record, token: int) -> float:
    return float(max(status.letter_bonus, 0.0) * spellings.most_letters[token])


@lean_kernel
def _hope(
    spellings: Spellings, status: Record, frame: LogProbabilities, token: int, best: int
) -> float:
    """The most that beginning a token is expected to add to a hypothesis's ceiling."""
    heard = np.float64(frame[token])
    behind, bonus = frame[best] - heard, _most_bonus(spellings, status, token)
    # Or else every long piece would be tried in every frame, for its letters' bonus alone.
    if behind > status.width:
        bonus = min(bonus, abs(status.letter_bonus))
    return float(heard - _SURPRISE_SHARE * behind + bonus)


@lean_kernel
def _ceiling(spellings: Spellings, status: Record, hypothesis: Record) -> float:
    """The highest score that a token of probability 1 can lead to."""
    refund = -status.lm_weight * spellings.look_ahead[hypothesis.spelling]
    return float(hypothesis.score + status.most_gain + refund)


@lean_kernel
def _begin_token(
    model: TextModel,
    spellings: Spellings,
    hot: HotwordTree,
    room: Room,
    before: Record,
    token: int,
    heard: float,
) -> None:
    status, tree, after = room.status[0], spellings.tree, room.scratch[0]
    node = int(spellings.first_step[token])
    if before.spelling != TOP:
        node = find_child(tree.first_child, tree.symbols, before.spelling, token)
    if node == ABSENT:
        return
    score = before.score + heard - status.lm_weight * spellings.look_ahead[before.spelling]
    is_prefix = tree.first_child[node] < tree.first_child[node + 1]
    for member in range(tree.spans[node, 0], tree.spans[node, 1] + is_prefix):
        room.scratch[0] = before
        after.score, after.token, after.is_new, after.spelling = score, token, True, TOP
        if member < tree.spans[node, 1]:
            after.entry = tree.members[member]
            _write_entry(model, spellings, hot, room, after)
        else:
            after.spelling = node
            after.score += status.lm_weight * spellings.look_ahead[node]
            _offer(spellings, room, after)


@lean_kernel
def _write_entry(
    model: TextModel, spellings: Spellings, hot: HotwordTree, room: Room, after: Record
) -> None:
    """Offer a hypothesis with its entry's text added.

    It is scored both as plain text and as a hotword in the making, and the better score counts.
    So a text that strays from a hotword falls back to exactly what it would have had.
    """
    status, entry = room.status[0], spellings.entries[after.entry]
    after.score += status.letter_bonus * entry.letters
    after.language += status.letter_bonus * entry.letters
    (plain, base), node = _both_scores(hot, after), int(after.hotword)
    has_gap = entry.gap and not is_between_words(room.pool, after.state)
    starts_word = has_gap or is_between_words(room.pool, after.state)
    if entry.place == (_LATER if starts_word else _FIRST):
        return
    for part in range(0 if has_gap else 1, 2 if entry.start < entry.end else 1):
        if part == 1:
            node = ABSENT if node <= TOP else _walk(hot, spellings, node, entry)
            fresh = _walk(hot, spellings, TOP, entry) if starts_word else ABSENT
            if fresh != ABSENT and (
                node == ABSENT or base + hot.look_ahead[node] < plain + hot.look_ahead[fresh]
            ):
                node, base = fresh, plain
            as_hotword = -math.inf if node == ABSENT else base + hot.look_ahead[node]
            if max(plain, as_hotword) < status.threshold:
                return
        plain += _read_entry(model, spellings, room, after, after.entry if part else GAP_ENTRY)
        if part == 0 and node != TOP:
            base -= status.penalty
            plain = max(plain, base + _hotword_score(hot, node))
            node = find_child(hot.tree.first_child, hot.tree.symbols, node, GAP_BYTE)
    after.score, after.hotword, after.hot_lead = plain, TOP, 0
    if node > TOP:
        as_hotword = base + hot.look_ahead[node]
        after.score, after.hotword, after.hot_lead = (
            max(plain, as_hotword),
            node,
            as_hotword - plain,
        )
    _offer(spellings, room, after)


@lean_kernel
def _both_scores(hot: HotwordTree, hypothesis: Record) -> tuple[float, float]:
    """A hypothesis's score as plain text, and its score but for the hotword that it is in."""
    as_hotword = hypothesis.score + min(hypothesis.hot_lead, 0.0)
    plain = hypothesis.score - max(hypothesis.hot_lead, 0.0)
    return plain, as_hotword - hot.look_ahead[hypothesis.hotword]


@lean_kernel
def _walk(hot: HotwordTree, spellings: Spellings, node: int, entry: Record) -> int:
    reached = node
    for place in range(entry.start, entry.end):
        reached = find_child(hot.tree.first_child, hot.tree.symbols, reached, spellings.text[place])
        if reached == ABSENT:
            break
    return reached


@lean_kernel
def _hotword_score(hot: HotwordTree, node: int) -> float:
    """The score of the hotword that ends at this node, where perhaps none does."""
    first, end = hot.tree.spans[node, 0], hot.tree.spans[node, 1]
    return float(hot.scores[hot.tree.members[first]]) if first < end else -math.inf


@lean_kernel
def _read_entry(
    model: TextModel, spellings: Spellings, room: Room, hypothesis: Record, number: int
) -> float:
    """Move a hypothesis's text and state past an entry's letters. Returns their weighted score."""
    status, entry, pool = room.status[0], spellings.entries[number], room.pool
    key = int(np.int64(hypothesis.state) << 32 | number)
    known = room.transitions[slot_of(key, TRANSITION_BITS)]
    if known.key != key:
        if pool.used[0] + STATE_ROOM > len(pool.records):
            status.is_full = True
            return 0.0
        known.key = key
        known.log_probability, known.state, known.unspelled = read_text(
            model, pool, int(hypothesis.state), spellings.text, int(entry.start), int(entry.end),
            status.least_share,
        )  # fmt: skip
    for place in range(entry.start, entry.end):
        hypothesis.text = mixed(hypothesis.text, spellings.text[place])
    score = status.lm_weight * known.log_probability
    if number == GAP_ENTRY:
        score -= status.penalty
    elif number == END_ENTRY and hypothesis.state == START:
        score = status.empty_score
    hypothesis.state = known.state
    hypothesis.language += score
    return -math.inf if known.unspelled and status.closed else score


@lean_kernel
def _offer(spellings: Spellings, room: Room, offered: Record) -> None:
    """Make a candidate, or add to the one that has the same text and the same last token."""
    status = room.status[0]
    if not offered.score > status.threshold:
        return
    if status.candidates == len(room.candidates):
        status.is_full = True
        return
    slot = find_slot(room, future_key(offered.text, offered))
    score = offered.best_way = offered.score
    if slot.index == NONE:
        slot.index = status.candidates
        status.candidates += 1
        room.candidates[slot.index] = offered
    else:
        other = room.candidates[slot.index]
        score = max(other.score, offered.score)
        if spellings.are_distinct:
            score += math.log1p(math.exp(-abs(other.score - offered.score)))
        if offered.score > other.best_way:
            room.candidates[slot.index] = offered
        other.score = score
    status.threshold = max(status.threshold, score - status.frame_width)
