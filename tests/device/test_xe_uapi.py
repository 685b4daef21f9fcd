"""Our declaration of xe's interface, against the kernel's own header."""

import pathlib
import re
import shutil
import subprocess

import pytest

from support import paths

OURS = [paths.ROOT / "daemon/device/xe_uapi.h", paths.ROOT / "tools/render-node/xe_rest.h"]
HEADERS = [paths.INTEL_CURRENT_ROOT / "usr/include/drm/xe_drm.h",
           pathlib.Path("/usr/include/drm/xe_drm.h")]

# Ours: theirs, less "drm_xe_". A bare field has the same name in both.
STRUCTS = {
    "query": "device_query extensions kind:query size reply:data",
    "engine": "engine_class_instance engine_class instance:engine_instance gt:gt_id",
    "engine_list": "query_engines count:num_engines entries[1].engine:engines[1].instance",
    "region": """mem_region region_class:mem_class instance page_bytes:min_page_size
                 total_bytes:total_size used_bytes:used visible_bytes:cpu_visible_size""",
    "region_list": "query_mem_regions count:num_mem_regions entries[1]:mem_regions[1]",
    "config": """query_config value_count:num_params
                 revision_and_device:info[DRM_XE_QUERY_CONFIG_REV_AND_DEVICE_ID]
                 flags:info[DRM_XE_QUERY_CONFIG_FLAGS]
                 alignment:info[DRM_XE_QUERY_CONFIG_MIN_ALIGNMENT]
                 address_bits:info[DRM_XE_QUERY_CONFIG_VA_BITS]
                 max_priority:info[DRM_XE_QUERY_CONFIG_MAX_EXEC_QUEUE_PRIORITY]""",
    "gt": """gt type tile:tile_id id:gt_id timestamp_hz:reference_clock
             near_regions:near_mem_regions far_regions:far_mem_regions
             ip_version[0]:ip_ver_major ip_version[2]:ip_ver_rev""",
    "gt_list": "query_gt_list count:num_gt entries[1]:gt_list[1]",
    "mask": "query_topology_mask gt:gt_id kind:type size:num_bytes",
    "cycles": """query_engine_cycles engine:eci clock:clockid width ticks:engine_cycles
                 cpu_ns:cpu_timestamp cpu_delta_ns:cpu_delta""",
    "object_create": "gem_create extensions size placement flags vm:vm_id handle cpu_caching",
    "object_offset": "gem_mmap_offset extensions handle flags offset",
    "vm_create": "vm_create extensions flags vm:vm_id",
    "destroy": "exec_queue_destroy id:exec_queue_id",
    "binding": """vm_bind_op extensions handle:obj pat_index source:obj_offset source:userptr
                  size:range address:addr action:op flags
                  prefetch_region:prefetch_mem_region_instance""",
    "bind": """vm_bind extensions vm:vm_id queue:exec_queue_id binding_count:num_binds
               binding:bind bindings:vector_of_binds sync_count:num_syncs syncs""",
    "sync": "sync extensions type flags address:addr value:timeline_value",
    "property": "ext_set_property next:base.next_extension property value",
    "queue_create": """exec_queue_create extensions width engine_count:num_placements vm:vm_id
                       flags queue:exec_queue_id engines:instances""",
    "queue_ban": "exec_queue_get_property extensions queue:exec_queue_id property is_banned:value",
    "exec": """exec extensions queue:exec_queue_id sync_count:num_syncs syncs address
               batch_count:num_batch_buffer""",
    "wait": """wait_user_fence extensions pointer:addr comparison:op flags value mask
               timeout_ns:timeout queue:exec_queue_id""",
}

# Ours, less "XE_": theirs, less "DRM_XE_" or "DRM_IOCTL_XE_".
NUMBERS = """
    QUERY_ENGINES:DEVICE_QUERY_ENGINES QUERY_REGIONS:DEVICE_QUERY_MEM_REGIONS
    QUERY_CONFIG:DEVICE_QUERY_CONFIG QUERY_GTS:DEVICE_QUERY_GT_LIST
    QUERY_HARDWARE:DEVICE_QUERY_HWCONFIG QUERY_TOPOLOGY:DEVICE_QUERY_GT_TOPOLOGY
    QUERY_CYCLES:DEVICE_QUERY_ENGINE_CYCLES CONFIG_HAS_LOCAL_MEMORY:QUERY_CONFIG_FLAG_HAS_VRAM
    CONFIG_HAS_COMPRESSION_HINT:QUERY_CONFIG_FLAG_HAS_NO_COMPRESSION_HINT
    ENGINE_RENDER:ENGINE_CLASS_RENDER ENGINE_COPY:ENGINE_CLASS_COPY
    ENGINE_COMPUTE:ENGINE_CLASS_COMPUTE ENGINE_BIND:ENGINE_CLASS_VM_BIND
    REGION_SYSTEM:MEM_REGION_CLASS_SYSMEM REGION_LOCAL:MEM_REGION_CLASS_VRAM
    MASK_GEOMETRY_SUBSLICES:TOPO_DSS_GEOMETRY MASK_COMPUTE_SUBSLICES:TOPO_DSS_COMPUTE
    MASK_L3_BANKS:TOPO_L3_BANK MASK_EUS:TOPO_EU_PER_DSS MASK_WIDE_EUS:TOPO_SIMD16_EU_PER_DSS
    OBJECT_VISIBLE:GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM OBJECT_DEFERRED:GEM_CREATE_FLAG_DEFER_BACKING
    OBJECT_UNCOMPRESSED:GEM_CREATE_FLAG_NO_COMPRESSION OBJECT_SCANOUT:GEM_CREATE_FLAG_SCANOUT
    CPU_WRITE_BACK:GEM_CPU_CACHING_WB CPU_WRITE_COMBINED:GEM_CPU_CACHING_WC
    VM_LONG_RUNNING:VM_CREATE_FLAG_LR_MODE VM_SCRATCH_PAGE:VM_CREATE_FLAG_SCRATCH_PAGE
    VM_PAGE_FAULTS:VM_CREATE_FLAG_FAULT_MODE VM_NO_OVERCOMMIT:VM_CREATE_FLAG_NO_VM_OVERCOMMIT
    BIND_OBJECT:VM_BIND_OP_MAP BIND_NOTHING:VM_BIND_OP_UNMAP BIND_USER_MEMORY:VM_BIND_OP_MAP_USERPTR
    BIND_PREFETCH:VM_BIND_OP_PREFETCH BIND_READ_ONLY:VM_BIND_FLAG_READONLY
    BIND_IMMEDIATE:VM_BIND_FLAG_IMMEDIATE BIND_DUMPABLE:VM_BIND_FLAG_DUMPABLE
    BIND_NULL:VM_BIND_FLAG_NULL
    BIND_NOWHERE:VM_BIND_OP_UNMAP_ALL
    SYNC_SYNCOBJ:SYNC_TYPE_SYNCOBJ SYNC_TIMELINE:SYNC_TYPE_TIMELINE_SYNCOBJ MAX_SYNCS
    SYNC_USER_FENCE:SYNC_TYPE_USER_FENCE SYNC_SIGNAL:SYNC_FLAG_SIGNAL
    QUEUE_PRIORITY:EXEC_QUEUE_SET_PROPERTY_PRIORITY QUEUE_LOW_LATENCY:EXEC_QUEUE_LOW_LATENCY_HINT
    QUEUE_TIMESLICE:EXEC_QUEUE_SET_PROPERTY_TIMESLICE
    WAIT_EQUAL:UFENCE_WAIT_OP_EQ WAIT_AT_MOST:UFENCE_WAIT_OP_LTE
    WAIT_AT_LEAST:UFENCE_WAIT_OP_GTE WAIT_ABSOLUTE:UFENCE_WAIT_FLAG_ABSTIME
    IOCTL_QUERY:DEVICE_QUERY IOCTL_OBJECT_CREATE:GEM_CREATE IOCTL_OBJECT_OFFSET:GEM_MMAP_OFFSET
    IOCTL_VM_CREATE:VM_CREATE IOCTL_VM_DESTROY:VM_DESTROY IOCTL_BIND:VM_BIND
    IOCTL_QUEUE_CREATE:EXEC_QUEUE_CREATE IOCTL_QUEUE_DESTROY:EXEC_QUEUE_DESTROY
    IOCTL_QUEUE_BAN:EXEC_QUEUE_GET_PROPERTY IOCTL_EXEC:EXEC IOCTL_WAIT:WAIT_USER_FENCE
"""

# The header has no names for the priorities, and the placements are the node's own.
UNNAMED = {"PRIORITY_LOW", "PRIORITY_NORMAL", "PRIORITY_HIGH", "PLACE_SYSTEM", "PLACE_LOCAL"}


def pairs(words):
    return [(word.split(":")[0], word.split(":")[-1]) for word in words]


def equalities():
    for name, description in STRUCTS.items():
        their_name, *fields = description.split()
        ours, theirs = f"struct xe_{name}", f"struct drm_xe_{their_name}"
        if name != "config":  # theirs ends in an open array
            yield f"sizeof({ours}) == sizeof({theirs})"
        for our_field, their_field in pairs(fields):
            yield f"offsetof({ours}, {our_field}) == offsetof({theirs}, {their_field})"
            yield f"sizeof((({ours} *)0)->{our_field}) == sizeof((({theirs} *)0)->{their_field})"
    for ours, theirs in pairs(NUMBERS.split()):
        yield f"XE_{ours} == {'DRM_IOCTL_XE' if ours.startswith('IOCTL') else 'DRM_XE'}_{theirs}"


def test_every_declaration_is_listed():
    text = "".join(path.read_text() for path in OURS)
    assert set(re.findall(r"struct xe_(\w+) {", text)) == set(STRUCTS)
    assert set(re.findall(r"\bXE_(\w+)", text)) - UNNAMED == set(dict(pairs(NUMBERS.split())))


def test_every_declaration_agrees_with_the_kernels(tmp_path):
    header = next((path for path in HEADERS if path.exists()), None)
    if not header:
        pytest.skip("needs xe_drm.h: tools/intel-current --install")
    shutil.copy(header, tmp_path)  # alone, as its neighbours need a newer system
    lines = [f'#include "{path}"' for path in ("stddef.h", *OURS, tmp_path / header.name)]
    lines += [f'_Static_assert({equality}, "{equality}");' for equality in equalities()]
    libdrm = subprocess.check_output(["pkg-config", "--cflags", "libdrm"], text=True).split()
    subprocess.run(["cc", "-fsyntax-only", "-D_GNU_SOURCE", "-I.", "-Idaemon", *libdrm, "-xc", "-"],
                   input="\n".join(lines), text=True, cwd=paths.ROOT, check=True)
