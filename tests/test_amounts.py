"""The numbers that a request offers."""

import random
from decimal import Decimal

import pytest
from babel.numbers import format_currency, format_decimal
from offers import after_call, asked, offered, reason

from gramcall.candidates.values import values_for
from gramcall.conversation import Request
from gramcall.errors import InputError
from gramcall.mentions.languages import LANGUAGES


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("from -7.50 to 1e3", [-7.5, 1000]),
        ("pages 3-5", [3, 5]),
        ("twenty-one or negative twelve", [21, -12]),
        ("cut by 15%", [15, 0.15]),
        ("2 million, 40k or $3m", [2_000_000, 40_000, 3_000_000]),
        ("one and a half million", [1_500_000]),
        ("between one hundred and two hundred and five", [100, 205]),
        ("three point one four", [3.14]),
        ("two dozen", [24]),
        ("a nine-day pass", [9]),
        ("id 123456789012345678901234567891", [123456789012345678901234567891]),
        ("pay 7 300 euros", [7300]),
        ("pay 9.876,54 or 9,876.54 or 9'876.54", [9876.54]),
        ("pay 12,50,000 or 3 crore", [1_250_000, 30_000_000]),
        ("a balance of (310.75)", [-310.75]),
        ("add 1,2,3", [1, 2, 3]),
        ("a weight of 3.142", [3.142]),
        ("4 seats on 2027-05-06 at 18:30", [4]),
        ("4 seats on 6 May 2027 at 6 pm", [4]),
        ("4 seats for booking AB-1234 from 10.0.0.7", [4]),
        ("Überweise mir bitte 4.750 Euro", [4750]),
        ("auf zweihundertfünfzig", [250]),
        ("son treinta y cinco mil", [35_000]),
        ("il en faut quatre-vingt-douze", [92]),
        ("две тысячи триста сорок", [2340]),
        ("3万5千円です", [35_000]),
        ("两百零五", [205]),
        ("삼만 이천 원", [32_000]),
    ],
)
def test_numbers(text, wanted):
    assert offered(text, "number") == wanted


@pytest.mark.parametrize(
    ("text", "name", "wanted"),
    [
        ("for ten minutes", "seconds", [600]),
        ("3 hours", "minutes", [180]),
        ("1 hour and 20 minutes", "minutes", [80]),
        ("two hours and a half", "minutes", [150]),
        ("half an hour", "minutes", [30]),
        ("warm it to 310K", "temperature", [310]),
        ("dim it to 2700K", "kelvin", [2700]),
        ("a 0.5M solution", "molarity", [0.5]),
        ("512B at most", "size_bytes", [512]),
        ("310K at most", "budget", [310_000]),
        ("1h45m", "duration_min", [105]),
        ("450 grams", "mass_kg", [0.45]),
        ("-40 fahrenheit", "celsius", [-40]),
        ("$12.50", "amount_cents", [1250]),
        ("older than 21 years", "min_age", [21]),
        ("more than 2 hours", "min_length_hours", [2]),
        ("20 minutes at 6 pm", "minutes", [20]),
        ("the 3rd one", "distance_meters", [3]),
        ("skip to 2:05", "offset_ms", [125_000]),
        ("at 7:45 pm", "hour", [19]),
        ("durante una hora y cuarto", "minutes", [75]),
        ("für anderthalb Stunden", "minutes", [90]),
        ("两个半小时", "minutes", [150]),
    ],
)
def test_an_amount_is_in_the_unit_of_its_parameter(text, name, wanted):
    assert offered(text, "number", name) == wanted


def test_a_description_gives_the_unit_and_codes_but_no_examples():
    assert offered("2 hours", {"type": "integer", "description": "How long, in minutes, e.g. 45"}) == [120]
    assert offered("a leak", {"type": "integer", "description": "1 for plumbing, 2 for paint"}) == [1, 2]


def test_bounds_in_words():
    assert offered("as high as the maximum", {"type": "integer", "maximum": 255}) == [255]
    assert offered("to the minimum", {"type": "integer", "description": "From 1 to 9"}) == [1]


def test_what_a_neighbour_takes_is_not_converted():
    assert offered("2 hours 5 minutes", "integer", "minutes", siblings={"hours": "integer"}) == [5]


def test_a_change_starts_from_the_last_value():
    assert 23 in offered("3 degrees warmer", "number", history=after_call(value=20))
    assert 17 in offered("lower it by 3", "number", context="It is at 20.")
    assert -1 not in offered("lower it by 3", "number", context="Rooms: Second Studio, Gate Two.")


def test_an_open_amount_is_asked_about_unless_something_decides():
    text = "Send 4.750 euros to account 12"
    assert reason(text, "number") == "4.750 may be 4.75 or 4750"
    assert offered(text, "number", locale="de") == offered(text, "integer") == [4750, 12]
    assert offered(text, "number", locale="en-US") == [4.75, 12]
    assert offered("4750", "number", history=[{"role": "user", "content": text}]) == [4750, 12]


@pytest.mark.parametrize(
    ("text", "limits", "why"),
    [
        ("to 150", {"maximum": 100}, "level must be at most 100, not 150"),
        ("to -3", {"exclusiveMinimum": 0}, "level must be more than 0, not -3"),
        ("to 7", {"multipleOf": 5}, "level must be a multiple of 5, not 7"),
        ("to 2.5", {}, "level must be a whole number, not 2.5"),
        ("set it", {}, None),
    ],
)
def test_a_refused_number_is_explained(text, limits, why):
    assert reason(text, {"type": "integer", **limits}, "level") == why


def test_spoken_digits_keep_their_zeros():
    assert offered("the pin is zero zero eight one", "string") == ["0081"]
    assert offered("the pin is nine oh two", "integer") == [902]


def test_pasted_json_is_offered_whole():
    parameter, candidates = asked('Save {"név": "Zoë 李", "tags": ["a and b"]} now', {"type": "object"})
    found = [(candidate.kind, candidate.value) for candidate in values_for(parameter, candidates.mentions)]
    assert found == [("json", {"név": "Zoë 李", "tags": ["a and b"]})]


def test_a_locale_is_checked():
    assert Request.read("", locale="pt-BR").locale == "pt_BR"
    with pytest.raises(InputError, match="locale: 'nowhere' is not a known locale"):
        Request.read("", locale="nowhere")


@pytest.mark.parametrize("locale", [*LANGUAGES, "en_IN", "de_CH", "es_MX", "pt_PT"])
def test_an_amount_that_babel_writes_is_read_back(locale):
    chance = random.Random(locale)
    for _ in range(40):
        amount = Decimal(chance.randrange(-(10**4), 10 ** chance.randrange(1, 10))).scaleb(-chance.randrange(4))
        assert offered(format_decimal(amount, locale=locale), "number", locale=locale)[0] == float(amount)
        price = abs(round(amount, 2))
        assert offered(format_currency(price, "EUR", locale=locale), "number", locale=locale) == [float(price)]
