"""A kernel's code runs only on its own CPU, and its stores stay on its own core."""

import pytest

import komorebi as km
import sunfleck
import support

HEADER = '#include "api/dataflow/dataflow_api.h"\n'


def test_the_systems_loader_runs_nothing_of_a_kernel():
    source = support.source_file(
        HEADER + "volatile uint32_t count;\n"
        "[[gnu::constructor]] void first() { count = count + 7; }\n"
        "[[gnu::destructor]] void last() { count = 0; }\n"
        'extern "C" void _init() { count = 100; }\n'
        'extern "C" void _fini() { count = 0; }\n'
        "void kernel_main() { *(uint32_t*)get_write_ptr(0) = count; }\n"
    )
    with km.Session() as session:
        sunfleck.launch(session, reader=source, cores=[0], buffers=[km.Buffer(0, "uint32", 16, 1)])
        assert session.read_buffer(0, 0).pages[0, 0] == 7


def test_an_indirect_function_is_refused(session):
    source = support.source_file(
        HEADER + 'void plain() {}\nextern "C" auto choose() -> void (*)() { return plain; }\n'
        'extern "C" [[gnu::ifunc("choose")]] void chosen();\nvoid kernel_main() { chosen(); }\n'
    )
    with pytest.raises(km.ProgramError, match="'chosen' is an indirect function"):
        sunfleck.launch(session, reader=source, cores=[0])


def test_a_constant_index_far_past_a_local_array_does_not_reach_the_next_core():
    source = support.source_file(
        HEADER + "void kernel_main() {\nvolatile uint32_t local[4];\nlocal[1 << 22] = 77;\n}\n"
    )
    with km.Session(cxx="g++") as session:  # clang++ drops the store.
        words = session.l1()[1] // 4 - 1024
        l1 = session.empty((3, words), "uint32", shard_grid=(3, 1))
        sunfleck.launch(session, reader=source, cores=[1])
        # Addresses wrap at 4 GiB, as on the card, and so this one is in the core's own L1.
        assert (l1.read() == 77).sum(axis=1).tolist() == [0, 1, 0]
