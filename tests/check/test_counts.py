"""The profile's counts, against what the source must do."""

import pytest

from check import jobs


@pytest.fixture(params=jobs.BUILDS)
def counts(request, connection):
    program = jobs.load(connection, "kernels.cl", request.param)

    def counts(*job, **fields):
        (kernel,) = jobs.run(connection, program, *job, count=True, **fields)["counts"]
        return kernel
    return counts


def at_line(kernel, text):
    return next(line for line in kernel["lines"] if line["line"] == jobs.line_of(text))


def test_bytes_and_cache_lines(counts):
    kernel = counts("copy")
    assert kernel["total"]["global"] == {"readBytes": 512, "writtenBytes": 512, "cacheLines": 16}
    assert kernel["total"].keys() == {"instructions", "lanes", "activeLanes", "global"}
    assert kernel["threads"] == 128 // kernel["simd"]
    assert kernel["total"]["lanes"] == kernel["total"]["activeLanes"] > 0
    assert 0 < sum(line["instructions"] for line in kernel["lines"]) <= (
        kernel["total"]["instructions"])


def test_instructions_are_counted_once_for_each_thread_even_at_a_barrier(counts):
    job = "mirror", "out", {"local": 512}, {"local": 512}
    alone, together = counts(*job, size=32, local=32), counts(*job, local=128)
    assert together["total"]["instructions"] == 4 * alone["total"]["instructions"]
    assert together["total"]["local"]["writtenBytes"] == 1024
    assert together == counts(*job, local=128, check=True)


def test_a_divergent_line_that_gathers(counts):
    line = at_line(counts("every_fourth"), "G / 4 * 16")
    assert line["global"] == {"readBytes": 128, "writtenBytes": 128, "cacheLines": 32 + 8}
    assert line["activeLanes"] < line["lanes"] / 2


def test_private_memory_and_spills_are_apart(counts):
    private, spilt = counts("private_array")["total"], counts("spill")["total"]
    assert (private["private"]["readBytes"], private["private"]["writtenBytes"]) == (512, 512)
    assert "spill" not in private and "private" not in spilt
    assert spilt["spill"]["writtenBytes"] > 0 and spilt["spill"]["readBytes"] > 0


def test_images(counts):
    shape = {"kind": "image2d", "order": "rgba", "channel": "unsigned_int8",
             "width": 8, "height": 4}
    kernel = counts("sample_the_border", "a", "b", size=[8, 4], local=[8, 4],
                    buffers=[{"name": name, "image": shape} for name in "ab"])
    image = kernel["total"]["image"]
    assert (image["readBytes"], image["writtenBytes"]) == (7 * 3 * 4, 8 * 4 * 4)


def test_occupancy_and_what_limits_it(counts):
    assert counts("copy")["occupancy"]["limit"] == "launch-size"
    size = 1 << 17
    job = {"size": size, "buffers": [{"name": "out", "size": 4 * size}]}
    light = counts("mirror", "out", {"local": 256}, {"local": 256}, **job)["occupancy"]
    heavy = counts("mirror", "out", {"local": 30000}, {"local": 30000}, **job)["occupancy"]
    assert light == {"residentThreads": light["deviceThreads"],
                     "deviceThreads": heavy["deviceThreads"]}
    assert heavy["limit"] == "local-memory"
    assert heavy["residentThreads"] < heavy["deviceThreads"] / 4
