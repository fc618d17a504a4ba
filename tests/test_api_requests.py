"""A request goes out as its OpenAPI file says."""

import json
import random
from contextlib import closing
from urllib.parse import parse_qsl, unquote

import pytest
from servers import on_a_thread
from support import save

from gramcall import Agent, Catalog, DefinitionError, FakeCaller

FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
LIST, OBJECT = ["oak", "elm"], {"w": 2, "h": 3}


async def echo(scope, receive, send):
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message["body"], message.get("more_body")
    echo.seen.append(
        {
            "path": scope["raw_path"].decode(),
            "query": scope["query_string"].decode(),
            "headers": {name.decode(): value.decode() for name, value in scope["headers"]},
            "body": body.decode(),
        }
    )
    await send({"type": "http.response.start", "status": 204})
    await send({"type": "http.response.body"})


@pytest.fixture(scope="module")
def url():
    with on_a_thread(echo) as url:
        yield url


@pytest.fixture
def send(url, tmp_path):
    """What the server received; or, if nothing was sent, the step's observation."""

    def send(operation, arguments, *, path="/a", method="post", version="openapi", headers=None):
        echo.seen = []
        file = save(tmp_path / "api.json", {version: "0", "paths": {path: {method: operation | {"operationId": "f"}}}})
        fake = FakeCaller([("f", arguments)])
        with closing(Agent(openapi=file, base_url=url, headers=headers, caller=fake, approve=lambda _: True)) as agent:
            (step,) = agent.run("Go.").steps
            send.asked = list(agent.catalog["f"].parameters["properties"])
        return echo.seen[0] if echo.seen else step.observation

    return send


def taking(place, name="v", **settings):
    return {"parameters": [{"name": name, "in": place, "schema": {}} | settings]}


def form(kind, **encoding):
    schema = {"type": "object", "properties": {name: {} for name in "abc"}}
    return {"requestBody": {"content": {kind: {"schema": schema, "encoding": encoding}}}}


@pytest.mark.parametrize(
    ("style", "explode", "written"),
    [
        ("simple", False, ["oak", "oak,elm", "w,2,h,3"]),
        ("simple", True, ["oak", "oak,elm", "w=2,h=3"]),
        ("label", False, [".oak", ".oak,elm", ".w,2,h,3"]),
        ("label", True, [".oak", ".oak.elm", ".w=2.h=3"]),
        ("matrix", False, [";v=oak", ";v=oak,elm", ";v=w,2,h,3"]),
        ("matrix", True, [";v=oak", ";v=oak;v=elm", ";w=2;h=3"]),
    ],
)
def test_styles_in_a_path(send, style, explode, written):
    operation = taking("path", style=style, explode=explode)
    paths = [send(operation, {"v": value}, path="/a/{v}")["path"] for value in ("oak", LIST, OBJECT)]
    assert paths == [f"/a/{text}" for text in written]


@pytest.mark.parametrize(
    ("settings", "value", "query"),
    [
        ({}, LIST, "v=oak&v=elm"),
        ({}, OBJECT, "w=2&h=3"),
        ({}, [0, False, None, 2.0, ""], "v=0&v=false&v=2&v="),
        ({}, {"w": None, "h": 3}, "h=3"),
        ({"explode": False}, ["a,b", "c"], "v=a%2Cb,c"),
        ({"explode": False}, OBJECT, "v=w,2,h,3"),
        ({"style": "spaceDelimited"}, OBJECT, "v=w%202%20h%203"),
        ({"style": "pipeDelimited"}, LIST, "v=oak%7Celm"),
        ({"style": "pipeDelimited", "explode": True}, LIST, "v=oak&v=elm"),
        ({"style": "deepObject", "explode": True}, OBJECT, "v%5Bw%5D=2&v%5Bh%5D=3"),
        ({"style": "deepObject"}, {"a": {"b": [1], "c": None}}, "v%5Ba%5D%5Bb%5D%5B0%5D=1"),
        ({"content": {"application/json": {"schema": {}}}}, {"w": 2}, "v=%7B%22w%22%3A2%7D"),
        ({"content": {"application/json": {"schema": {}}}}, "oak", "v=%22oak%22"),
        ({"content": {"application/json": {"schema": {}}}}, [], "v=%5B%5D"),
        ({"content": {"text/plain": {"schema": {}}}}, "oak", "v=oak"),
    ],
)
def test_styles_in_a_query(send, settings, value, query):
    assert send(taking("query", **settings), {"v": value}, method="delete")["query"] == query


def test_styles_in_headers_and_cookies(send):
    assert send(taking("header", explode=True), {"v": ["a b", "50%"]})["headers"]["v"] == "a b,50%"
    assert send(taking("header", explode=True), {"v": OBJECT})["headers"]["v"] == "w=2,h=3"
    assert send(taking("cookie", explode=False), {"v": ["a;b", "c"]})["headers"]["cookie"] == "v=a%3Bb,c"
    assert send(taking("cookie"), {"v": OBJECT})["headers"]["cookie"] == "w=2; h=3"


@pytest.mark.parametrize(
    ("collection", "written"),
    [({}, "v=oak,elm"), ({"collectionFormat": "multi"}, "v=oak&v=elm"), ({"collectionFormat": "tsv"}, "v=oak%09elm")],
)
def test_openapi_2s_collection_formats(send, collection, written):
    assert send(taking("query", **collection), {"v": LIST}, version="swagger")["query"] == written
    assert send(taking("formData", **collection), {"v": LIST}, version="swagger")["body"] == written


def test_a_form_leaves_nulls_out_and_follows_its_encoding(send):
    sent = send(form(FORM), {"a": None, "b": ["x", None, "y"], "c": {"w": 2}})
    assert (parse_qsl(sent["body"]), sent["headers"]["content-type"]) == (
        [("b", "x"), ("b", "y"), ("c", '{"w":2}')],
        FORM,
    )
    encoding = {"a": {"style": "deepObject"}, "b": {"explode": False}, "c": {"contentType": "application/json"}}
    sent = send(form(FORM, **encoding), {"a": {"w": 2}, "b": LIST, "c": "x"})
    assert unquote(sent["body"]) == 'a[w]=2&b=oak,elm&c="x"'


def test_a_multipart_body_leaves_nulls_out_and_labels_its_objects(send):
    body = send(form(MULTIPART), {"a": None, "b": "x+y &", "c": {"w": 2}})["body"]
    assert 'name="a"' not in body
    assert 'name="b"\r\n\r\nx+y &\r\n' in body
    assert 'name="c"\r\nContent-Type: application/json\r\n\r\n{"w":2}\r\n' in body


def test_a_json_body_keeps_its_nulls(send):
    assert json.loads(send(form("application/json"), {"a": None})["body"]) == {"a": None}


def test_what_would_be_another_request_is_not_sent(send):
    assert "without that filter" in send(taking("query"), {"v": []}, method="delete")
    assert "cannot be part of a path" in send(taking("path", style="matrix"), {"v": []}, path="/a{v}")
    assert "cannot be part of a path" in send(taking("path", style="label"), {"v": "."}, path="/a/{v}")
    assert "cannot be an item" in send(taking("query", style="pipeDelimited"), {"v": ["a|b"]})
    assert "cannot be sent as application/xml" in send(form("application/xml"), {"a": 1})


def test_any_name_and_text_arrive_whole(send):
    chance = random.Random(0)
    for _ in range(15):
        name, *texts = ("".join(chance.choices("aä .,;:*=&?#/%+[]{}$", k=chance.randint(1, 6))) for _ in range(3))
        assert parse_qsl(send(taking("query", name), {name: texts})["query"]) == [(name, text) for text in texts]
        path = send(taking("path"), {"v": texts}, path="/a/{v}")["path"]
        assert [unquote(item) for item in path.removeprefix("/a/").split(",")] == texts


def test_a_header_or_cookie_that_the_user_gives_is_not_asked_of_the_model(send):
    places = [("header", "X-API-Key"), ("query", "X-API-Key"), ("cookie", "session"), ("cookie", "theme")]
    operation = {"parameters": [{"in": place, "name": name, "required": True, "schema": {}} for place, name in places]}
    sent = send(operation, {"X-API-Key": "q", "theme": "dark"}, headers={"x-api-KEY": "k", "Cookie": "session=s"})
    assert send.asked == ["X-API-Key", "theme"]
    assert (sent["headers"]["x-api-key"], sent["headers"]["cookie"]) == ("k", "session=s; theme=dark")


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(required=(), **properties):
    return {"type": "object", "properties": {"n": {"type": "string"}} | properties, "required": list(required)}


SCHEMAS = {
    "Id": {"type": "string", "readOnly": True},
    "Alias": ref("Id"),
    "Marked": record(id=ref("Id"), parent={"allOf": [ref("Marked")]}),
    "Plain": record(["id"], id={"type": "string"}),
}


def posting(schema):
    operation = {"requestBody": {"content": {"application/json": {"schema": record(item=schema)}}}}
    return {"openapi": "3.1.0", "paths": {"/a": {"post": operation}}, "components": {"schemas": SCHEMAS}}


@pytest.mark.parametrize(
    "schema",
    [
        record(["id"], id=ref("Id")),
        record(["id"], id=ref("Alias")),
        record(["id"], id={"allOf": [ref("Id")], "description": "Its id."}),
        {"allOf": [ref("Marked"), {"required": ["id"]}]},
        ref("Marked") | {"required": ["id"]},
        {"allOf": [ref("Plain"), {"properties": {"id": {"readOnly": True}}}]},
    ],
)
def test_a_read_only_field_is_left_out_wherever_it_is_marked(schema):
    (function,) = Catalog(posting(schema))
    assert function.compiled.violation({"item": {"n": "x"}}) is None
    assert '"id"' not in json.dumps(function.parameters)


def test_a_field_that_is_read_only_in_one_use_stays_in_another():
    (function,) = Catalog(posting(record(id=ref("Id"), other=ref("Plain"))))
    assert function.compiled.violation({"item": {"other": {"n": "x"}}})
    assert function.compiled.violation({"item": {"other": {"id": "x"}}}) is None


def test_an_operation_that_is_left_out_is_not_read(url, tmp_path):
    paths = {"/a": {"get": {}, "put": {"parameters": [{"$ref": "other.yaml#/a"}]}}}
    api = {"openapi": save(tmp_path / "api.json", {"openapi": "3.0.0", "paths": paths}), "base_url": url}
    with Agent(**api, only=["get_*"], caller=FakeCaller([])) as agent:
        assert [function.name for function in agent.catalog] == ["get_a"]
    with pytest.raises(DefinitionError, match=r"api\.json: PUT /a: .*nothing is fetched"):
        Agent(**api, caller=FakeCaller([]))
