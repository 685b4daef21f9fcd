"""Decode what Intel's driver and zebind submit for the same dispatch, and find the differences.

A batch is a list of (name, {field: value}), in the order in which the decoder meets them.
"""

import collections
import re
import struct
import subprocess

from support import opencl, paths, wire

DECODE_DUMP = paths.BUILD / "tests/batch/decode-dump"
WALKERS = ("GPGPU_WALKER", "COMPUTE_WALKER", "COMPUTE_WALKER_2")
DISPATCH = (*WALKERS, "MEDIA_STATE_FLUSH", "MEDIA_INTERFACE_DESCRIPTOR_LOAD", "STATE_PREFETCH",
            "RESOURCE_BARRIER", "MI_SEMAPHORE_WAIT")
END = ("MI_MEM_FENCE", "MI_BATCH_BUFFER_END")
WALKER_OPCODES = (0x7105, 0x7208, 0x7220)
BATCH_START_OPCODE = 0x31
BASES_OPCODE, SIP_OPCODE, SAVE_AREA_OPCODE = 0x6101, 0x6102, 0x610b
INSTRUCTION_BASE_DWORD = 10
LOCATION = re.compile(r"(address|base|offset|scratch_surface|system_routine)$")
PAYLOAD_LOCATION = re.compile(
    r"\+\d+ (arg_bypointer|inline_sampler|\w+_(address|base\w*|buffer|pointer))")

Difference = collections.namedtuple("Difference", "structure field ours theirs")


def target_of(build):
    """The product that the render node is for a build."""
    target = build.rsplit("-", 1)[0]
    return "mtl-h" if target == "mtl" else target


def ours(connection, job, target):
    parameters = {"zebin": wire.inline(job.zebin), "device": target, "buffers": job.buffers,
                  "dispatches": [job.dispatch]}
    return [(item["name"], {field["name"]: field["value"] for field in item["fields"]})
            for item in connection.call("Explain", parameters)["structures"]]


def commands(submission):
    lines = (submission / "commands.txt").read_text().splitlines()[1:]
    return [[int(word, 16) for word in line.split()[1:]] for line in lines]


def has_any(submission, opcodes):
    return any(command[0] >> 16 in opcodes for command in commands(submission))


def decode(submission, target, job):
    """The dump has the commands in the order of execution, so the jumps are left out."""
    words = [word for command in commands(submission) if command[0] >> 23 != BATCH_START_OPCODE
             for word in command]
    (submission / "stream").write_bytes(struct.pack(f"<{len(words)}I", *words))
    (submission / "zebin").write_bytes(job.zebin)
    memory = [f"{file.stem}={file}" for file in submission.glob("*.bin")]
    text = subprocess.check_output(
        [DECODE_DUMP, target, "zebin", job.dispatch["kernel"], "0=stream", *memory],
        cwd=submission, text=True)
    return [(name, dict(field.split("=", 1) for field in fields))
            for name, *fields in (line.split("\t") for line in text.splitlines())]


def with_prologue(submissions, dispatches, build, jobs):
    """Heapless, the driver sets a context's state once, in a submission of its own."""
    target = target_of(build)
    first = submissions.index(dispatches[0])
    prologue = [each for each in submissions[:first] if has_any(each, [BASES_OPCODE])][-1]
    state = [item for item in decode(prologue, target, jobs[0])
             if item[0] not in ("PIPE_CONTROL", *END)]
    return [state + decode(submission, target, job)
            for job, submission in zip(jobs, dispatches, strict=True)]


def theirs(jobs, build, folder, settings):
    """One batch for each job. The driver is told to set all its state each time, as we do."""
    env = {"RENDER_NODE_DUMP": str(folder), "ForceCsrReprogramming": "1",
           "RenderCompressedBuffersEnabled": "0", "RenderCompressedImagesEnabled": "0", **settings}
    runs = [(job.zebin, {"buffers": job.buffers, "dispatches": [job.dispatch]}) for job in jobs]
    results = opencl.run_all(runs, build, env, null=True, timeout=120)
    for job, result in zip(jobs, results, strict=True):
        assert "error" not in result, f"{job.name}: {result['error']}"
    submissions = sorted(folder.iterdir())
    dispatches = [each for each in submissions if has_any(each, WALKER_OPCODES)]
    if not has_any(dispatches[0], [BASES_OPCODE]):
        return with_prologue(submissions, dispatches, build, jobs)
    return [decode(submission, target_of(build), job)
            for job, submission in zip(jobs, dispatches, strict=True)]


def by_role(batch):
    """Give each structure a key that is the same in both drivers' batches: (role, walker, count).

    Flushes, and selections of the 3D pipeline, are named for the command that they precede, and a
    run of flushes counts as one. A walker and all that it points to go by its first group.
    """
    keyed, pending, walker, seen = {}, {}, None, collections.Counter()
    for name, fields in batch:
        if name == "PIPE_CONTROL":
            pending[name] = {**pending.get(name, {}), **fields}
        elif name == "PIPELINE_SELECT" and "pipeline" not in fields:
            pending["PIPELINE_SELECT of 3D"] = fields
        elif name == "PIPELINE_SELECT":
            keyed[name, None, 0] = fields
        elif name != "MI_NOOP":
            role = "before dispatch" if name in DISPATCH else f"before {name.split()[-1]}"
            for early, its_fields in pending.items():
                key = f"{early} {'at end' if name in END else role}", None, 0
                keyed.setdefault(key, {}).update(its_fields)
            pending = {}
            if name in WALKERS:
                walker = tuple(fields.get(f"start_{axis}") for axis in "xyz")
            keyed[name, walker, seen[name, walker]] = fields
            seen[name, walker] += 1
    return keyed


def remember(context, keyed):
    """Intel's driver sends some commands only once, and only the masked fields that change."""
    for key, fields in keyed.items():
        if key[1] is None:
            old = context.get(key, {})
            unchanged = old.keys() - fields.keys()
            context[key] = {name: value for name, value in old.items()
                            if f"{name.removesuffix('_mask')}_mask" in unchanged} | fields


def comparable(field, value):
    if PAYLOAD_LOCATION.match(field) and value.startswith("0x"):
        return "null" if value == "0x0" else "somewhere"
    return value


def differences(our_batch, their_batch, context):
    """`context` carries the state that Intel's driver has set from one call to the next."""
    mine, intel = by_role(our_batch), by_role(their_batch)
    remember(context, intel)
    intel.update({key: context[key] for key in mine.keys() & context.keys()})
    for key in mine.keys() | intel.keys():
        structure = re.sub(r"\[\d+\]", "", key[0])
        if key not in mine or key not in intel:
            yield Difference(structure, "present", key in mine, key in intel)
            continue
        for field in mine[key].keys() | intel[key].keys():
            a, b = (comparable(field, side[key].get(field, "0")) for side in (mine, intel))
            if a != b and (" " in field or not LOCATION.search(field)):
                yield Difference(structure, field.split()[1] if " " in field else field, a, b)


def preemption_memory(folder, address_bits):
    """The system routine that some dumped submission names, and the size of its save area."""
    for submission in sorted(folder.iterdir()):
        named = {command[0] >> 16: command for command in commands(submission)}
        if SIP_OPCODE in named:
            break

    def memory_from(address):
        files = {int(file.stem, 16): file for file in submission.glob("*.bin")}
        start = max(start for start in files if start <= address)
        return files[start].read_bytes()[address - start:]

    def address_in(opcode, dword):
        low, high = named[opcode][dword:dword + 2]
        return (high << 32 | low) % (1 << address_bits) & ~0xfff

    routine = address_in(BASES_OPCODE, INSTRUCTION_BASE_DWORD) + address_in(SIP_OPCODE, 1)
    area = memory_from(address_in(SAVE_AREA_OPCODE, 1))
    return memory_from(routine).rstrip(b"\0"), len(area)


def scratch_size(batch):
    """Grows with the scratch that a batch sets up; 0 if it has none."""
    for name, fields in batch:
        if name == "SCRATCH_SURFACE[0]":
            return int(fields["pitch_minus_1"])
        if name == "MEDIA_VFE_STATE" and "scratch_offset" in fields:
            return 1 + int(fields.get("scratch_size", "0").split()[0])
    return 0


def compare(connection, jobs, build, folder, settings):
    """Yield (job, difference). Intel's driver never shrinks its scratch, so jobs go by that."""
    pairs = sorted(((job, ours(connection, job, target_of(build))) for job in jobs),
                   key=lambda pair: scratch_size(pair[1]))
    their_batches = theirs([job for job, _ in pairs], build, folder, settings)
    context = {}
    for (job, our_batch), their_batch in zip(pairs, their_batches):
        for difference in differences(our_batch, their_batch, context):
            yield job, difference
