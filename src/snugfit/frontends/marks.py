"""Tells models by their bytes, without the packages that read them."""

LENGTH = 8  # `is_model` needs no more

_ONNX_VERSION, _ONNX_GRAPH = 0x08, 0x3A  # the tags of `ModelProto`'s fields
_ONNX_BEFORE_GRAPH = (_ONNX_VERSION, 0x12, 0x1A, 0x22, 0x28, 0x32)
_MOST_ONNX_FIELDS = 100_000
_VARINT, _DELIMITED = 0, 2


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def is_onnx(content: bytes) -> bool:
    """These files have no mark, but they begin with field 1, the IR version."""
    return content.startswith(bytes([_ONNX_VERSION]))


def is_model(content: bytes) -> bool:
    return is_tflite(content) or is_onnx(content)


def onnx_length(content: bytes) -> int:
    """That of an ONNX model without the zeros after it, or 0 if its fields lead to no graph."""
    at, found = 0, False
    for _ in range(_MOST_ONNX_FIELDS if is_onnx(content) else 0):
        tag, start = _varint(content, at)
        if not found and tag != _ONNX_GRAPH and tag not in _ONNX_BEFORE_GRAPH:
            return 0
        if not tag or tag & 7 not in (_VARINT, _DELIMITED):
            break
        value, start = _varint(content, start)
        at = start + (value if tag & 7 == _DELIMITED else 0)
        found |= tag == _ONNX_GRAPH
    if not found:
        return 0
    return len(content) if content[at:].strip(b"\0") else min(at, len(content))


def _varint(content: bytes, at: int) -> tuple[int, int]:
    """Its value, and where it ends."""
    value = count = 0
    for count, byte in enumerate(content[at : at + 10], 1):
        value |= (byte & 0x7F) << 7 * (count - 1)
        if byte < 0x80:
            break
    return value, at + count
