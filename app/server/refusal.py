"""Why a request gets no answer. Each protocol gives it its own shape."""

from pydantic import ValidationError
from starlette.exceptions import HTTPException

from ..errors import CallError, CallTimeoutError, InputError, PromptTooLongError


class Refusal(Exception):
    def __init__(self, status: int, message: str, code: str | None = None, parameter: str | None = None) -> None:
        super().__init__(message)
        self.status, self.message, self.code, self.parameter = status, message, code, parameter

    @classmethod
    def of(cls, error: BaseException) -> "Refusal":
        match error:
            case Refusal():
                return error
            case HTTPException():
                return cls(error.status_code, error.detail)
            case ValidationError():
                problem = error.errors()[0]
                place = ".".join(map(str, problem["loc"])) or "the body"
                return cls(400, f"{place}: {problem['msg']}", parameter=next(map(str, problem["loc"]), None))
            case PromptTooLongError():
                return cls(400, str(error), "context_length_exceeded", "messages")
            case InputError():
                return cls(400, str(error))
            case CallTimeoutError():
                return cls(504, str(error), "timeout")
            case CallError():  # not 500, which clients retry: the same request would fail in the same way
                return cls(422, str(error), "generation_failed")
        return cls(500, repr(error))

    @classmethod
    def unsupported(cls, field: str) -> "Refusal":
        return cls(400, f"{field} would change the answer, and is not supported", "unsupported_parameter", field)
