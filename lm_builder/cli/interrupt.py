"""Ctrl-C that works while a compiled kernel or a library holds the main thread."""

import os
import signal
import socket
import sys
import threading
import time

from corpora.support.files import remove_unfinished

_GRACE_SECONDS = 0.7
_SHOW_CURSOR = "\x1b[?25h"


def stop_promptly_on_signals() -> None:
    """Let Python unwind if it can do so soon; otherwise clean up and exit from a thread."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.detach())
    threading.Thread(target=_watch, args=(reader,), daemon=True).start()


def _watch(signals: socket.socket) -> None:
    while (number := signals.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    time.sleep(_GRACE_SECONDS)
    remove_unfinished()
    if sys.stderr.isatty():
        os.write(2, f"{_SHOW_CURSOR}\n".encode())
    os._exit(128 + number)
