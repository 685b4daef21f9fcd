"""Small zebins, the samples, and metadata alone with its first kernel renamed for the forge."""

import re

from support import kernels, paths, zebin_file

CASES = """square image_1d args_struct calls_implicit_args calls_relocated constants image_bindless
           image_queries program_globals printf_scalars reduce_scan required_group_size""".split()


def seeds():
    for sample in (paths.CONFORMANCE / "samples").iterdir():
        yield sample.read_bytes()
    for number, ((_, case), zebin) in enumerate(kernels.stored().items()):
        if case not in CASES:
            continue
        if len(zebin) < 16000:
            yield zebin
        text = re.sub(r": +", ": ", zebin_file.metadata(zebin))
        for old, new in zip(re.findall(r"^  - name: (\S+)", text, re.M), ["k", "other"]):
            text = text.replace(f"  - name: {old}\n", f"  - name: {new}\n")
        yield bytes([ord("#"), number % 256]) + text.encode()
