"""A function given as a pydantic model comes back as an instance."""

from datetime import date

from pydantic import BaseModel

from gramcall import Caller


class BookRoom(BaseModel):
    """Book a meeting room."""

    people: int
    day: date


with Caller([BookRoom]) as caller:
    print(repr(caller.call("Book a room for six people tomorrow", now="2026-03-10T09:30").parsed))
