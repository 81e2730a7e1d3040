"""The models by name. Only the chosen one is imported, so only its kernels are loaded or compiled."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamtm.models.base import Model

MODELS = {
    "auto": "streamtm.models.auto:Auto",
    "gsdmm": "streamtm.models.gsdmm:Gsdmm",
    "lf-dmm": "streamtm.models.lf_dmm:LfDmm",
    "gpu-dmm": "streamtm.models.gpu_dmm:GpuDmm",
    "gpu-pdmm": "streamtm.models.gpu_pdmm:GpuPdmm",
    "btm": "streamtm.models.btm:Btm",
    "wntm": "streamtm.models.wntm:Wntm",
    "satm": "streamtm.models.satm:Satm",
    "ptm": "streamtm.models.ptm:Ptm",
    "lda": "streamtm.models.lda:Lda",
}


def model_class(name: str) -> "type[Model]":
    found: type[Model] = resolve_name(MODELS[name])
    return found
