"""The thread pools of native libraries."""

import threading
from typing import Any

import cv2
from threadpoolctl import OpenBLASController, ThreadpoolController


class _OneThreadEach:
    """Our threads already fill the cores; those of BLAS and OpenCV would only spin beside them.

    The limit is the whole process's, so it is lifted whenever none of our threads is at work.
    OpenCV's must not change during a call, so whatever uses it beside a search belongs inside.
    """

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._libraries: list[Any] | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                if self._libraries is None:
                    self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
                self._before = cv2.getNumThreads(), [blas.num_threads for blas in self._libraries]
                self._set(1, [1] * len(self._libraries))

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._set(*self._before)

    def _set(self, for_opencv: int, for_blas: list[int]) -> None:
        cv2.setNumThreads(for_opencv)
        for blas, count in zip(self._libraries or (), for_blas, strict=True):
            blas.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()  # or it would ignore every other thread


one_thread_each = _OneThreadEach()
