import random

from gramcall.conversation import Call, Message, Request, shorten_results


def exchange(words, result):
    call = Call("list_orders", {"customer": words})
    return [Message("user", words), Message("assistant", calls=(call,)), Message("tool", result)]


def test_a_long_tool_result_is_shortened_and_the_turns_stay():
    history = [*exchange("I am Ada", "ok"), *exchange("List my orders", "order 123456, " * 700)]
    request = Request("Cancel the first", history=tuple(history)).with_recent_history()
    assert request.history[:5] == tuple(history[:5])
    result = request.history[5].content
    assert result.startswith("order 123456, ")
    assert request.cuts == (f"a tool result was shortened from 9,800 to {len(result):,} characters",)


def test_old_turns_are_left_out_by_whole_exchanges_and_counted():
    history = [Message("system", "Be brief."), *exchange("a" * 900, "1"), *exchange("b" * 900, "2")]
    request = Request("Go on", history=tuple(history)).with_recent_history()
    assert request.history == (history[0], *history[4:])
    assert request.cuts == ("the 3 oldest turns were left out",)


def test_a_short_conversation_is_left_alone():
    request = Request("Hi", history=(Message("assistant", "Welcome."), *exchange("I am Ada", "x " * 1000)))
    assert request.with_recent_history() == request


def test_results_fit_their_room_and_no_value_is_cut_in_half():
    rng = random.Random(0)
    for _ in range(200):
        results = [Message("tool", "123456 " * rng.randrange(300)) for _ in range(rng.randrange(1, 8))]
        room = rng.randrange(300, 5000)
        kept, cuts = shorten_results(results, room)
        assert sum(len(message.content) for message in kept) <= room
        assert {word for message in kept for word in message.content.split()} <= {"123456", "[...]"}
        assert len(cuts) == sum(old != new for old, new in zip(results, kept, strict=True))
        assert bool(cuts) == (sum(len(message.content) for message in results) > room)
