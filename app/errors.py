"""One root exception. Each message names the cause and, where there is one, the way out."""


class GramcallError(Exception):
    """The root of everything that gramcall raises on purpose."""


class InputError(GramcallError):
    """A file, an entry or an option cannot be used."""


class DefinitionError(InputError):
    """A function's definition cannot be used."""


class ModelError(GramcallError):
    """A model cannot be found, downloaded, converted or loaded."""


class UnavailableError(ModelError):
    """A model could not be downloaded: the hub refused it, or was not reached."""


class CallError(GramcallError):
    """One request ended without a result. Other requests are not affected."""


class PromptTooLongError(CallError):
    """The prompt does not fit the model's context."""

    @classmethod
    def of(cls, tokens: int, context_size: int) -> "PromptTooLongError":
        """With both sizes, and the way out."""
        sizes = f"the prompt takes {tokens:,} tokens and the context holds {context_size:,}"
        return cls(f"{sizes}; shorten it or raise --context-size")


class CallTimeoutError(CallError, TimeoutError):
    """The request was not answered within its time limit."""


class DefinitionWarning(UserWarning):
    """Part of a definition was left out."""
