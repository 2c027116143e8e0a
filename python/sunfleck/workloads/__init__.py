"""Real workloads for the Blackhole card, written as ordinary Komorebi programs.

Each takes matrices in the card's DRAM and leaves one there. The kernels are in the installation's
folder `kernels`. ``python -m sunfleck.workloads`` runs a whole transformer block.
"""

from sunfleck.workloads._attention import attention
from sunfleck.workloads._cache import KVCache
from sunfleck.workloads._layers import rms_norm, swiglu
from sunfleck.workloads._matmul import matmul
from sunfleck.workloads._matrix import Matrix, upload
from sunfleck.workloads._transformer import BlockReport, BlockStep, BlockWeights, transformer_block

__all__ = [
    "BlockReport",
    "BlockStep",
    "BlockWeights",
    "KVCache",
    "Matrix",
    "attention",
    "matmul",
    "rms_norm",
    "swiglu",
    "transformer_block",
    "upload",
]
