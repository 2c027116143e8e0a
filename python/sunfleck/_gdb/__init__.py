"""What `sunfleck debug` loads into gdb. The process's side is src/base/debugger.hpp.

It runs in gdb's own Python, so it imports only the standard library, and its siblings relatively.
"""
