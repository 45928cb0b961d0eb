# SPDX-License-Identifier: LGPL-2.1-or-later
"""Fetches every kernel and root folder that the tests use. `make kernels` runs this."""
from concurrent.futures import ThreadPoolExecutor

from guest.kernels import KERNELS, kernel_folder
from guest.systems import ARM64, ARMHF, BUSYBOX, old_root
from support.peers import newest_trace_cmd

with ThreadPoolExecutor(4) as pool:
    jobs = [pool.submit(fetch)
            for fetch in [ARM64.root, ARMHF.root, BUSYBOX.root, old_root, newest_trace_cmd]]
    for job in jobs + [pool.submit(kernel_folder, name) for name in KERNELS]:
        job.result()
