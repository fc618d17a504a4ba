import json

import pytest

from gramcall import InputError
from gramcall.storage.prompts import PromptFile

PROMPTS = ['Say "hi", twice', "Grüße"]


def read(tmp_path, name, text, **options):
    (tmp_path / name).write_bytes(text.encode())
    return list(PromptFile(tmp_path / name, **options))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", '[{"prompt": "Say \\"hi\\", twice"},\n{"PROMPT": "Grüße", "id": 2}]'),
        ("p.json", '["Say \\"hi\\", twice", "Grüße"]'),
        ("p.jsonl", '{"prompt": "Say \\"hi\\", twice"}\n\n"Grüße"\n'),
        ("p.json", '```json\n[ // two\n"Say \\"hi\\", twice", /* and */\n"Grüße",\n]\n```\n'),
        ("p.jsonl", '# mine\n{"prompt": "Say \\"hi\\", twice",},\n"Grüße" // last\n'),
        ("p.jsonl", '[\n  {\n    "prompt": "Say \\"hi\\", twice"\n  },\n  "Grüße"\n]\n'),
        ("p.txt", 'Say "hi", twice\n\nGrüße\n'),
        ("p.csv", 'id,Prompt\n1,"Say ""hi"", twice"\n,\n2,Grüße\n'),
        ("p.csv", 'My prompts\n\nprompt;id\n"Say ""hi"", twice";1\nGrüße;2\n'),
        ("p.tsv", 'id\tprompt\n1\t"Say ""hi"", twice"\n2\tGrüße'),
        ("p.yaml", '- prompt: Say "hi", twice\n- Grüße\n'),
    ],
)
def test_every_form_gives_the_same_prompts(tmp_path, name, text, saved):
    assert [(entry.prompt, entry.error) for entry in read(tmp_path, name, saved(text))] == [(p, None) for p in PROMPTS]


def test_a_malformed_entry_keeps_its_place(tmp_path):
    entries = read(tmp_path, "p.jsonl", '{"prompt": "a"}\n{"prompt": \n{"prompt": 7}\n{"other": 1}\n"b"\n')
    assert [bool(entry.error) for entry in entries] == [False, True, True, True, False]
    assert "p.jsonl, line 2, column" in entries[1].error


def test_another_field_holds_the_prompt(tmp_path):
    assert read(tmp_path, "p.csv", "id,Text\n1,hello\n", prompt_field="text")[0].prompt == "hello"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.json", '[\n"a" // first\n"b"]', "p.json, line 3, column 1"),
        ("p.json", '[{"text": "a"}]', "--prompt-field"),
        ("p.csv", "id,text\n1,a\n", "--prompt-field"),
        ("p.csv", 'id,prompt\n1,"never closed\n2,b\n', "line 2: not valid CSV"),
    ],
)
def test_an_unusable_file_is_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


@pytest.mark.parametrize("name", ["p.json", "p.jsonl", "p.yaml", "p.csv", "p.tsv", "p.txt"])
@pytest.mark.parametrize("text", ["", "\ufeff\r\n \n"])
def test_an_empty_file_has_no_prompts_in_any_format(tmp_path, name, text):
    assert read(tmp_path, name, text) == []


def test_tidying_leaves_strings_alone(tmp_path):
    texts = ["a // b", "/* c */ # d", "e,]", "```", 'f\\"', "\\"]
    assert [entry.prompt for entry in read(tmp_path, "p.json", json.dumps(texts)[:-1] + ",]")] == texts
