import multiprocessing

import pytest
from support import BASICS, WEATHER, function

from gramcall import Call, Caller, CallTimeoutError, FakeCaller, InputError, ModelError, PromptTooLongError
from gramcall.conversation import Request, read_messages
from gramcall.engine.jobs import Score, score

TIMER = function("set_timer", "Set a timer.", minutes="integer")
BOOK = function("book_table", "Book a table at a restaurant.", restaurant="string", guests="integer")


@pytest.fixture
def talk(caller):
    return caller.conversation(functions=[TIMER, BOOK, WEATHER])


def test_the_answer_to_a_question_completes_the_call(talk):
    assert talk.say("set a timer").question == "How many minutes?"
    assert talk.say("five minutes").calls == (Call("set_timer", {"minutes": 5}),)


@pytest.mark.slow
def test_values_may_come_a_turn_at_a_time(talk):
    results = [talk.say(text) for text in ("Book a table", "for four people", "Casa Verde")]
    assert [result.missing for result in results] == [("restaurant", "guests"), ("restaurant",), ()]
    assert results[-1].parameters == {"restaurant": "Casa Verde", "guests": 4}


@pytest.mark.parametrize(("text", "name"), [("Never mind.", None), ("What is the weather in Oslo?", "get_weather")])
@pytest.mark.slow
def test_a_question_need_not_be_answered(talk, text, name):
    talk.say("Book a table for two")
    assert talk.say(text).name == name


@pytest.mark.slow
def test_a_result_is_handed_back_and_the_history_can_be_stored(caller, talk):
    talk.say("What is the weather in Oslo?")
    talk.report({"degrees": 17})
    assert "17" in talk.reply()
    with pytest.raises(InputError, match="no call is waiting"):
        talk.report("again")
    assert caller.conversation(history=talk.history).say("and in Paris?").parameters == {"city": "Paris"}


def test_a_long_conversation_keeps_its_latest_turns(scripted):
    scripted.says("weather in Oslo", ("get_weather", {"city": "Oslo"}))
    earlier = [{"role": role, "content": "Lovely day. " * 20} for role in ("user", "assistant")] * 50
    assert scripted.caller([WEATHER]).conversation(history=earlier).say("Get the weather in Oslo").name == "get_weather"


def test_the_fake_converses():
    talk = FakeCaller([("get_weather", {"city": "Oslo"})], [WEATHER]).conversation()
    assert talk.say("Oslo?").name == "get_weather"
    talk.report("cold")
    assert [message["role"] for message in talk.history] == ["user", "assistant", "tool"]


@pytest.mark.parametrize(
    ("results", "wanted"),
    [
        ([("tool_call_id", "2"), ("tool_call_id", "1")], ["1", "2"]),
        ([("tool_name", "g"), ("tool_name", "f")], ["f", "g"]),
        ([("tool_call_id", "x"), ("tool_call_id", "1")], ["1", "x"]),
        ([("tool_call_id", "2")], ["No result yet.", "2"]),
    ],
)
def test_results_are_paired_with_their_calls(results, wanted):
    calls = [{"id": "1", "function": {"name": "f"}}, {"id": "2", "function": {"name": "g"}}]
    given = [{"role": "tool", key: value, "content": value} for key, value in results]
    assert [m.content for m in read_messages([{"role": "assistant", "tool_calls": calls}, *given])[1:]] == wanted


def test_earlier_arguments_count_towards_the_size():
    call = {"name": "f", "arguments": {"a": "x" * 200_000}}
    with pytest.raises(PromptTooLongError):
        Request.read("Hi", history=[{"role": "assistant", "tool_calls": [call]}]).check_size()


def test_indexing_is_on_the_clock(small_caller):
    many, work = (
        [function(f"gate_{n}", f"Open gate {n}.") for n in range(3000)],
        small_caller.runtime.embedder.work,
    )
    before = work.tokens
    with pytest.raises(CallTimeoutError):
        small_caller.call("Open gate 7", functions=many, timeout=0.001)
    assert [r.status for r in small_caller.call_many(["Open gate 7"], functions=many, timeout=0.001)] == ["failed"]
    assert work.tokens == before


def test_closing_during_call_many_loses_nothing(scripted, monkeypatch):
    scripted.says("Add", ("add_numbers", {"a": 2, "b": 3}))
    caller, upcoming = scripted.caller(BASICS), scripted.upcoming
    monkeypatch.setattr(scripted, "upcoming", lambda text: caller.close() or upcoming(text))
    assert {result.status for result in caller.call_many(["Add the numbers 2 and 3"] * 20)} == {"ok"}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_fork_it_raises_at_once(small_caller):
    def child():
        for attempt in (lambda: small_caller.call("Add 2 and 3"), lambda: Caller(BASICS)):
            with pytest.raises(ModelError, match="gunicorn"):
                attempt()

    small_caller.call("Add 2 and 3")
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_a_long_prompt_gives_way_to_a_short_one(scripted):
    engine = scripted.caller().engine

    def short():
        for length in range(10, 60, 10):
            yield from score([Score([66] * length, [67])])

    long = engine.submit(score([Score([65] * 1500, [67])]))
    engine.run(short())
    assert engine.work.tokens < 200
    assert len(engine.finish(long)) == 1
