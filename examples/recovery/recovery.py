"""Two commands hang, since the writer expects a page too many. The run goes on after each."""

from pathlib import Path

import komorebi as km

KERNELS = Path(__file__).resolve().parent / "kernels"


def main() -> None:
    program = km.Program("pages", kernels=KERNELS, buffers=[km.Buffer(0, "uint32", 64, 2)])
    with km.Session() as session:
        run = session.load(program, deadline=0.05, recover=True)
        for untimed in (False, True):
            hanging = run.submit(1, (3, 1), [4, 5, untimed])
            print(km.errors.describe_core(run.inspect((3, 1))[0]))
            try:
                run.wait(hanging)
            except km.CommandTimeout as error:
                print(f"given up: {error.given_up}; cores that were reset: {error.recovered}")
            total = run.wait(run.submit(1, (3, 1), [4, 4], result=True)).result
            assert total == 1 + 2 + 3 + 4
        print(f"the next command was right both times; error_name is {run.stop()['error_name']}")


if __name__ == "__main__":
    main()
