"""Seeded schemas, each with a value that it allows."""

_NAMES = ["a", "ab", "a b", 'q"', "é", "名", "x\\y", "type", "root"]
_TEXTS = ["", "a", 'say "hi"', "back\\slash", "two\nlines", "日本語", "😀", "<|im_end|>", "tab\t", "\x01"]
_PATTERNS = {
    r"^[A-Z]{2}-\d{3}$": "AB-123",
    r"^(cat|dog)s?$": "dogs",
    r"\d": "room 7b",
    r'^"[a-c]+\\$': '"abc\\',
    r"^[^ @]+@\w+$": "é.x@y_z",
    r"^(a|ab)(c|bcd)*$": "abcdc",
}
_FORMATS = {
    "date": "2024-02-29",
    "time": "23:59:59Z",
    "date-time": "2026-03-10T09:30:00+01:00",
    "duration": "P1DT2H",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
    "email": "a.b@example.org",
    "uri": "https://example.org/a?b=c#d",
    "ipv4": "192.0.2.255",
    "ipv6": "2001:db8::1",
}


def _number(random, kind):
    value = random.choice([random.randint(-300, 300), random.randint(-(10**12), 10**12)])
    schema = {"type": kind}
    if kind == "number":
        value = round(random.uniform(-50, 50), 2)
    elif random.random() < 0.2:
        schema["multipleOf"] = random.choice([2, 3, 5, 10])
        value *= schema["multipleOf"]
    for inclusive, exclusive, sign in (("minimum", "exclusiveMinimum", -1), ("maximum", "exclusiveMaximum", 1)):
        if random.random() < 0.6:
            gap = random.choice([0, 1, 17, 1000])
            schema[exclusive if gap and random.random() < 0.5 else inclusive] = round(value + sign * gap, 2)
    return schema, value


def _scalar(random):
    match random.randrange(8):
        case 0:
            text = random.choice(_TEXTS)
            lengths = {"minLength": random.randint(0, len(text)), "maxLength": len(text) + random.randint(0, 3)}
            return {"type": "string"} | (lengths if random.random() < 0.6 else {}), text
        case 1:
            pattern, text = random.choice(list(_PATTERNS.items()))
            return {"type": "string", "pattern": pattern}, text
        case 2:
            name, text = random.choice(list(_FORMATS.items()))
            return {"type": "string", "format": name}, text
        case 3:
            options = random.sample([*_TEXTS, 1, 12, 1.5, None, True, [1, "a"], {"k": None}], 4)
            return {"enum": options}, options[0]
        case 4:
            return {"type": ["boolean", "null"]}, random.choice([True, False, None])
    return _number(random, random.choice(["integer", "number"]))


def random_object(random, depth=3):
    members = {name: random_schema(random, depth - 1) for name in random.sample(_NAMES, random.randint(1, 4))}
    required = [name for name in members if random.random() < 0.5]
    value = {name: item for name, (_, item) in members.items() if name in required or random.random() < 0.5}
    return {"type": "object", "properties": {k: v[0] for k, v in members.items()}, "required": required}, value


def random_schema(random, depth=3):
    if depth <= 0 or random.random() < 0.4:
        return _scalar(random)
    schema, value = random_schema(random, depth - 1)
    match random.randrange(6):
        case 0:
            count = random.randint(0, 3)
            bounds = {"minItems": random.randint(0, count), "maxItems": count + random.randint(0, 2)}
            return {"type": "array", "items": schema, **bounds}, [value] * count
        case 1:
            other, item = _scalar(random)
            return {"type": "array", "prefixItems": [schema, other], "items": False, "minItems": 2}, [value, item]
        case 2:
            return {"anyOf": [_scalar(random)[0], schema]}, value
        case 3:
            return {"allOf": [schema, {"description": "Anything."}]}, value
        case 4:
            return {"type": "object", "additionalProperties": schema}, dict.fromkeys(random.sample(_NAMES, 2), value)
    return random_object(random, depth)
