"""Topics' slots, and the events of their lives."""

from streamtm.compiled.arrays import Int32s, Int64s
from streamtm.compiled.jit import inlined, kernel
from streamtm.models.auto.state import BIRTH_BITS, NO_SLOT, State
from streamtm.models.auto.tuning import ESTABLISHED_POSTS
from streamtm.models.base import BORN, LEADING_LANE, RETIRED


@inlined
def leads(state: State) -> bool:
    return bool(state.stream[0].births >> BIRTH_BITS == LEADING_LANE)


@inlined
def open_slot(state: State, number: int) -> int:
    totals = state.totals[0]
    slot: int = totals.free_slot
    if slot == NO_SLOT:
        slot = totals.slots
        totals.slots += 1
    else:
        totals.free_slot = state.topics[slot].into
    topic = state.topics[slot]
    topic.number, topic.into, topic.heat, topic.heated_at = number, NO_SLOT, 0.0, 0
    topic.open, topic.established = True, False
    return slot


@inlined
def found_topic(state: State, nearest: int) -> int:
    """Start a seedling. Until themes are next worked out, it has that of the nearest topic."""
    number = state.stream[0].births
    state.stream[0].births += 1
    slot = open_slot(state, number)
    is_stranger = nearest == NO_SLOT or number < state.themes
    state.topics[slot].theme = number % max(1, state.themes) if is_stranger else state.topics[nearest].theme
    return slot


@inlined
def resolve(state: State, slot: int) -> int:
    """Follow a slot through its merges."""
    while state.topics[slot].into != NO_SLOT:
        slot = state.topics[slot].into
    return slot


@inlined
def release(state: State, slot: int) -> None:
    """Drop one reference to a slot, and free it with the last."""
    while slot != NO_SLOT:
        topic = state.topics[slot]
        topic.references -= 1
        if topic.references > 0:
            return
        if topic.established and topic.into == NO_SLOT:
            announce(state, RETIRED, slot, slot)
        merged_into, topic.into = topic.into, state.totals[0].free_slot
        state.totals[0].free_slot, topic.open = slot, False
        slot = merged_into


@inlined
def announce(state: State, kind: int, slot: int, other: int) -> None:
    event = state.events[state.totals[0].events]
    event.kind, event.topic, event.other = kind, state.topics[slot].number, state.topics[other].number
    event.arrivals = state.stream[0].arrivals
    state.totals[0].events += 1


@inlined
def establish_if_grown(state: State, slot: int) -> None:
    if not state.topics[slot].established and state.topics[slot].size >= ESTABLISHED_POSTS:
        state.topics[slot].established = True
        announce(state, BORN, slot, slot)


@kernel
def open_slots(state: State, numbers: Int64s, slots: Int64s) -> None:
    for index in range(len(numbers)):
        slots[index] = open_slot(state, numbers[index])


@kernel
def pin(state: State, slots: Int32s, held: bool) -> None:
    """Keep slots open while no record names them, or let them go."""
    for slot in slots:
        if held:
            state.topics[slot].references += 1
        else:
            release(state, slot)


@kernel
def topic_numbers(state: State, slots: Int32s, numbers: Int64s) -> None:
    for index in range(len(slots)):
        numbers[index] = state.topics[resolve(state, slots[index])].number
