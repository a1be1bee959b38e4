"""Turns users' names into C identifiers and comments that cannot be anything else."""

import re
from collections.abc import Iterable, Iterator, Sequence

_MAX_LENGTH = 128
_COMMENT_LENGTH = 88

_KEYWORDS = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using
    virtual void volatile wchar_t while xor xor_eq
    """.split()  # noqa: SIM905
)
# Macros that compilers, the standard headers or OpenCL's define, and Snugfit's own.
_MACRO = re.compile(
    r"NULL|EOF|NAN|INFINITY|I|BUFSIZ|EDOM|ERANGE|errno|std(in|out|err)|complex|linux|unix|i386"
    r"|math_errhandling|(HUGE|FP|MATH|EXIT|SEEK|SNUGFIT|M|CL)_[A-Z0-9_]+"
    r"|(U?INT|SIZE|PTRDIFF|SIG_ATOMIC|WCHAR|WINT|[SU]?CHAR|U?SHRT|U?L?LONG|RAND|FLT|DBL)\w*"
    r"_(MIN|MAX|WIDTH)"
)
# A header of the same name would hide the standard one from code built with -I.
_HEADERS = frozenset(
    """
    alloca assert complex ctype endian errno features fenv float inttypes limits locale math memory
    newlib signal snugfit stdarg stdbool stddef stdint stdio stdlib string strings time unistd wchar
    """.split()  # noqa: SIM905
)
# Targets that CMake makes itself, and words that `target_link_libraries` takes for its own.
_CMAKE_WORDS = frozenset(
    """
    all all_build clean debug edit_cache general help install interface optimized package
    package_source preinstall private public rebuild_cache run_tests test zero_check
    """.split()  # noqa: SIM905
)


def identifier(text: str) -> str:
    """As in microTVM, each character that is not a letter or digit becomes an underscore."""
    name = re.sub(r"[^A-Za-z0-9]", "_", text[:_MAX_LENGTH])
    if not name[:1].isalpha():
        name = "t" + name
    return name + "_" if name in _KEYWORDS or _MACRO.fullmatch(name) else name


def prefix(text: str) -> str:
    """What a library's files and symbols start with."""
    name = re.sub(r"[^A-Za-z0-9]", "_", text[:_MAX_LENGTH])
    if not name[:1].isalpha():
        return "model_" + name
    return name + "_model" if name.lower() in _HEADERS else name


def cmake_target(library: str) -> str:
    return library + "_model" if library.lower() in _CMAKE_WORDS else library


def comment(text: str) -> str:
    """Printable ASCII that cannot end a comment, open one, splice lines or form a trigraph."""
    if len(text) > _COMMENT_LENGTH:
        text = f"{text[: _COMMENT_LENGTH - 23]}...{text[-20:]}"
    escaped = text.encode("unicode_escape").decode("ascii")
    return re.sub(r"[*?]", lambda match: f"\\x{ord(match[0]):02x}", escaped)


class Namespace:
    """Hands out field names that are no macro and whose own macros are unused, and functions'."""

    def __init__(self, macros: Iterable[str], symbols: Iterable[str]) -> None:
        self._macros = set(macros)
        self._symbols = set(symbols)
        self._fields: set[str] = set()
        self._repeats: dict[tuple[str, str], int] = {}

    def claim(self, model: str, text: str, suffixes: Sequence[str]) -> str:
        spellings = self._spellings(model, text)
        name = next(
            x for x in spellings if x not in self._macros and self.try_macros(model, x, suffixes)
        )
        self._fields.add(name)
        return name

    def try_macros(self, model: str, name: str, suffixes: Sequence[str]) -> bool:
        """Takes them, unless one is in use."""
        macros = {f"{model}_{name}_{suffix}".upper() for suffix in suffixes}
        if free := self._macros.isdisjoint(macros) and self._fields.isdisjoint(macros):
            self._macros |= macros
        return free

    def claim_functions(self, beginnings: Sequence[str], text: str) -> list[str]:
        """One for each beginning, all with the same end."""
        groups = (
            [f"{x}_{end}" for x in beginnings] for end in self._spellings(beginnings[0], text)
        )
        functions = next(filter(self._symbols.isdisjoint, groups))
        self._symbols.update(functions)
        return functions

    def _spellings(self, scope: str, text: str) -> Iterator[str]:
        yield (stem := identifier(text))
        while True:
            self._repeats[scope, stem] = self._repeats.get((scope, stem), 1) + 1
            yield f"{stem}_{self._repeats[scope, stem]}"
