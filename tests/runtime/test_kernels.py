import subprocess
import sys

# In a process of its own, whose BLAS nobody else has limited.
OVERLAPPING = """
from concurrent.futures import ThreadPoolExecutor
import cv2
from threadpoolctl import threadpool_info
from sightword.runtime.native import one_thread_each

def counts():
    return [cv2.getNumThreads(), *(library["num_threads"] for library in threadpool_info())]

before, first, second = counts(), ThreadPoolExecutor(1), ThreadPoolExecutor(1)
for enters, leaves in [(first, second), (second, first)]:
    enters.submit(one_thread_each.__enter__).result()
    assert set(counts()) == {1}
    leaves.submit(one_thread_each.__exit__).result()
    assert counts() == before
"""


def test_libraries_are_limited_and_restored_whichever_threads_come_first_and_last():
    subprocess.run([sys.executable, "-c", OVERLAPPING], check=True)
