"""The models and settings that the snapshot records and `make compare` compiles."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import generated
from benchmarks.corpus import CPUS

GOALS = {"ram": {}, "speed": {"optimize": "speed"}, "streamed": {"stream_input": True}}
SETTINGS: dict[str, dict[str, Any]] = {
    **{f"{cpu}/{goal}": {"cpu": cpu, **GOALS[goal]} for cpu in CPUS for goal in GOALS},
    "cortex-m0plus/ram": {"cpu": "cortex-m0plus"},
    "stm32l4r5/speed": {"board": "stm32l4r5", "optimize": "speed"},
    "corstone-300/ram": {"board": "corstone-300"},
    "adreno/ram": {"board": "adreno"},
}

_TWO_CORES = ("cortex-m4/ram", "cortex-m55/ram")
_SPREAD = (
    "portable/ram",
    "cortex-m0plus/ram",
    *_TWO_CORES,
    "cortex-m4/streamed",
    "cortex-m55/speed",
    "stm32l4r5/speed",
)
_EVERY_GOAL = (*(f"{cpu}/{goal}" for cpu in CPUS for goal in GOALS), "cortex-m0plus/ram")

_ON_ACCELERATORS = {
    "separable_int8.tflite": ("corstone-300/ram",),
    "separable_float.tflite": ("adreno/ram",),
    "models/kws.tflite": ("corstone-300/ram",),
    "models/resnet.tflite": ("corstone-300/ram",),
    "models/vww.tflite": ("corstone-300/ram",),
    "models/mcunet_vww.tflite": ("corstone-300/ram",),
    "models/resnet_float.tflite": ("adreno/ram",),
    "models/mp_blazeface.tflite": ("adreno/ram",),
}
# The README and docs/benchmarks.md give figures for these.
_HEADLINE = """
    models/kws.tflite models/resnet.tflite models/vww.tflite models/ad01.tflite
    models/str_ww.tflite models/person_detect.tflite models/micro_speech.tflite
    models/resnet_large.tflite models/mobilenet_v2.tflite
"""
_OTHER_PUBLIC = """
    models/coral_lstm_mnist.tflite models/dtln_1.onnx models/dtln_int8.tflite
    models/espdl_tcn.onnx models/fastestdet.onnx models/keyword_svdf.tflite
    models/litert_a16w8_einsum.tflite models/litert_conformer.tflite
    models/litert_nested_while.tflite models/mcunet_vww.tflite models/micro_kws_m_qdq.onnx
    models/mp_blazeface.tflite models/mww_okay_nabu.tflite models/resnet_float.tflite
    models/seanet_conv_int16.tflite models/toy_llm_kv_cache.tflite models/vww_float.tflite
    more-models/coral_mbv1_025_128.tflite more-models/mlon_text_class.tflite
    more-models/sl_magic_wand.tflite
"""


@dataclass(frozen=True)
class Model:
    file: str  # a generated model's name, or a public one's path in the corpus
    settings: tuple[str, ...]

    @property
    def name(self) -> str:
        return Path(self.file).stem

    @property
    def is_public(self) -> bool:
        return self.file not in generated.MODELS

    def path(self, corpus: Path | None, scratch: Path) -> Path:
        """A generated model is written to `scratch`."""
        if self.is_public:
            assert corpus is not None
            return corpus / self.file
        (scratch / self.file).write_bytes(generated.MODELS[self.file]())
        return scratch / self.file


MODELS = [
    Model(file, settings + _ON_ACCELERATORS.get(file, ()))
    for files, settings in (
        (generated.MODELS, _SPREAD),
        (_HEADLINE.split(), _EVERY_GOAL),
        (_OTHER_PUBLIC.split(), _TWO_CORES),
    )
    for file in files
]
