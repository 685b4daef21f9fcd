# SPDX-License-Identifier: MIT
"""The ioctl probes, and the answers that the render node and the real drivers must both give."""

import fnmatch
import os
import subprocess

from support import paths, render_node

PROGRAM = paths.BUILD / "tests/device/ioctl-probes"
COMMAND = [str(PROGRAM), "/dev/dri/renderD128"]


def rows(table):
    text = (paths.ROOT / f"tests/device/probes/{table}.tsv").read_text()
    return [line.split("\t") for line in text.splitlines()]


def products(driver):
    return rows(driver)[0][1:]


def parse(output):
    pairs = [line.split(": ") for line in output.splitlines()]
    assert len(dict(pairs)) == len(pairs), "two probes have one name"
    return dict(pairs)


def expected(driver, product):
    """The newest kernel's answers. A row with a single answer gives it for every product."""
    column = products(driver).index(product)
    return {probe: answers[column if len(answers) > 1 else 0]
            for probe, *answers in rows(driver)[1:]}


def on_node(driver, product, faults=""):
    env = {**os.environ, **render_node.environment(product, driver, faults)}
    result = subprocess.run(COMMAND, env=env, text=True, capture_output=True)
    assert result.returncode == 0, result.stderr[-2000:]
    return parse(result.stdout)


def as_of(machine, answers):
    """The newest kernel's answers, changed where the machine's is known to differ."""
    answers = dict(answers)
    for machines, probes, answer, _reason in rows("older-kernels")[1:]:
        if fnmatch.fnmatchcase(str(machine), machines):
            matches = fnmatch.filter(answers, probes)
            assert matches, f"there is no probe {probes}"
            answers.update(dict.fromkeys(matches, answer))
    return answers
