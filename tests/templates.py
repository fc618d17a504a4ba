"""For each family, a small chat template that writes tools and calls as that family's own does."""

_TOOLS = "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}"


def _chat(marks, before, call, between, after, macros=""):
    return (
        f"{macros}{{# {marks} #}}<|im_start|>system\n{_TOOLS}<|im_end|>"
        "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}"
        f"{{% if 'tool_calls' in message %}}{before}{{% for entry in message.tool_calls %}}"
        f"{{% set name, arguments = entry.function.name, entry.function.arguments %}}{call}"
        f"{{{{ '' if loop.last else {between!r} }}}}{{% endfor %}}{after}{{% endif %}}<|im_end|>"
        "{% endfor %}{{ '<|im_start|>assistant\\n' }}"
    )


def _json(key):
    return f'{{"name": "{{{{ name }}}}", "{key}": {{{{ arguments | tojson }}}}}}'


_XML = (
    "<function={{ name }}>\n{% for key, value in arguments.items() %}<parameter={{ key }}>\n"
    "{{ value | tojson if value is iterable and value is not string else value }}\n</parameter>\n"
    "{% endfor %}</function>"
)
_PYTHON = (
    "{{ name }}({% for key, value in arguments.items() %}{{ key }}="
    "{{ value | tojson if value is mapping else '%r' | format(value) }}"
    "{{ '' if loop.last else ', ' }}{% endfor %})"
)
_ESCAPING = (
    "{% macro put(v) %}{% if v is string %}<escape>{{ v }}<escape>{% elif v is boolean %}{{ v | lower }}"
    "{% elif v is mapping %}{{ '{' }}{% for k, w in v | dictsort %}{{ k }}:{{ put(w) }}{{ '' if loop.last else ',' }}"
    "{% endfor %}{{ '}' }}{% elif v is iterable %}[{% for w in v %}{{ put(w) }}{{ '' if loop.last else ',' }}"
    "{% endfor %}]{% else %}{{ v }}{% endif %}{% endmacro %}"
)
_TAGGED = "\n</tool_call>\n<tool_call>\n"
TEMPLATES = {
    "qwen3": _chat("", "<tool_call>\n", _json("arguments"), _TAGGED, "{{ '\\n' }}</tool_call>"),
    "granite": _chat("<|start_of_role|>", "<tool_call>\n", _json("arguments"), _TAGGED, "{{ '\\n' }}</tool_call>"),
    "qwen3.5": _chat("", "<tool_call>\n", _XML, _TAGGED, "{{ '\\n' }}</tool_call>"),
    "llama3": _chat("<|start_header_id|>", "", _json("parameters"), "", ""),
    "xlam": _chat("xLAM", "[", _json("arguments"), ", ", "]"),
    "lfm2": _chat("", "{% generation %}<|tool_call_start|>[", _PYTHON, ", ", "]<|tool_call_end|>{% endgeneration %}"),
    "functiongemma": _chat(
        "", "<start_function_call>", "call:{{ name }}{{ put(arguments) }}", "", "<end_function_call>", _ESCAPING
    ),
}
