"""The string formats that are enforced, each as the pattern that both the grammar and the check use."""

_LEAP = "(?:0[48]|[2468][048]|[13579][26])"
_MONTH_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_DATE = rf"(?:(?!0000)\d{{4}}-{_MONTH_DAY}|(?:\d\d{_LEAP}|{_LEAP}00)-02-29)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}:[0-5]\d(?:\.\d+)?(?:Z|[+-]{_CLOCK})"
_PERIOD_TIME = r"T(?=\d)(?:\d+H)?(?:\d+M)?(?:\d+(?:\.\d+)?S)?"
_HEX = "[0-9a-fA-F]"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?"
_MAILBOX = r"[\w!#$%&'*+/=?^`{|}~-]+"


def _ipv6() -> str:
    group = f"{_HEX}{{1,4}}"
    forms = [f"(?:{group}:){{7}}{group}", f"(?:{group}:){{6}}{_IPV4}"]
    for before in range(8):
        head = f"(?:{group}:){{{before}}}:" if before else "::"
        forms.append(head + (f"(?:{group}(?::{group}){{0,{6 - before}}})?" if before < 7 else ""))
        if before <= 5:
            forms.append(f"{head}(?:{group}:){{0,{5 - before}}}{_IPV4}")
    return "|".join(forms)


def _uri(relative: bool = False) -> str:
    def character(extra: str) -> str:
        return rf"(?:[\w.~!$&'()*+,;={extra}-]|%{_HEX}{{2}})"

    host = rf"(?:{character('')}*|\[(?:{_ipv6()})\])"
    place = rf"//(?:{character(':')}*@)?{host}(?::\d*)?(?:/{character(':@/')}*)?|(?!//){character(':@/')}*"
    # Without a scheme, a colon in the first segment would read as one.
    start = "(?:[A-Za-z][A-Za-z0-9+.-]*:" + "|(?![^/?#]*:)" * relative + ")"
    return rf"{start}(?:{place})(?:\?{character(':@/?')}*)?(?:#{character(':@/?')}*)?"


FORMATS = {
    name: f"^(?:{pattern})$"
    for name, pattern in {
        "date": _DATE,
        "time": _TIME,
        "date-time": f"{_DATE}T{_TIME}",
        "duration": rf"P(?:\d+W|(?=[\dT])(?:\d+Y)?(?:\d+M)?(?:\d+D)?(?:{_PERIOD_TIME})?)",
        "uuid": f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
        "email": rf"{_MAILBOX}(?:\.{_MAILBOX})*@{_LABEL}(?:\.{_LABEL})*",
        "hostname": rf"{_LABEL}(?:\.{_LABEL})*",
        "uri": _uri(),
        "uri-reference": _uri(relative=True),
        "ipv4": _IPV4,
        "ipv6": _ipv6(),
    }.items()
}
