/* Every product that we know, one row each. */
#include <string.h>

#include "hw/generation.h"

#define PCI_IDS(...) .pci_ids = ((const uint16_t[]){__VA_ARGS__, 0})
#define PRODUCT(target_, name_, generation_, family)                       \
    .target = (target_), .name = (name_), .generation = &hw_##generation_, \
    .product_family = (family)
#define IP(...) .ip_version = HW_IP_VERSION(__VA_ARGS__)
#define TOPOLOGY(...) .topology = {__VA_ARGS__, .missing_eus = 0}

const struct hw_product hw_products[] = {
    {PRODUCT("bdw", "Broadwell", gen8, 16), IP(8, 0, 0), TOPOLOGY(3, 3, 8, 7),
     PCI_IDS(0x1602, 0x1606, 0x160a, 0x160b, 0x160d, 0x160e, 0x1612, 0x1616, 0x161a, 0x161b, 0x161d,
             0x161e, 0x1622, 0x1626, 0x162a, 0x162b, 0x162d, 0x162e, 0x1632, 0x1636, 0x163a, 0x163b,
             0x163d, 0x163e)},
    {PRODUCT("skl", "Skylake", gen9_early, 18), IP(9, 0, 9), TOPOLOGY(3, 4, 8, 7),
     PCI_IDS(0x1902, 0x1906, 0x190a, 0x190b, 0x190e, 0x1912, 0x1913, 0x1915, 0x1916, 0x1917, 0x191a,
             0x191b, 0x191d, 0x191e, 0x1921, 0x1923, 0x1926, 0x1927, 0x192a, 0x192b, 0x192d, 0x1932,
             0x193a, 0x193b, 0x193d)},
    {PRODUCT("kbl", "Kaby Lake", gen9, 19), IP(9, 1, 9), TOPOLOGY(3, 4, 8, 7),
     PCI_IDS(0x5902, 0x5906, 0x5908, 0x590a, 0x590b, 0x590e, 0x5912, 0x5913, 0x5915, 0x5916, 0x5917,
             0x591a, 0x591b, 0x591d, 0x591e, 0x5921, 0x5923, 0x5926, 0x5927, 0x593b)},
    {PRODUCT("cfl", "Coffee Lake", gen9, 20), IP(9, 2, 9), TOPOLOGY(3, 4, 8, 7),
     PCI_IDS(0x3e90, 0x3e91, 0x3e92, 0x3e93, 0x3e94, 0x3e96, 0x3e98, 0x3e99, 0x3e9a, 0x3e9b, 0x3e9c,
             0x3ea5, 0x3ea6, 0x3ea7, 0x3ea8, 0x3ea9, 0x87ca)},
    {PRODUCT("apl", "Apollo Lake", gen9_lp, 22), IP(9, 3, 0), TOPOLOGY(3, 4, 6, 6),
     .aliases = "bxt", PCI_IDS(0x0a84, 0x1a84, 0x1a85, 0x5a84, 0x5a85)},
    {PRODUCT("glk", "Gemini Lake", gen9_lp, 23), IP(9, 4, 0), TOPOLOGY(3, 4, 6, 6),
     PCI_IDS(0x3184, 0x3185)},
    {PRODUCT("whl", "Whiskey Lake", gen9, 20), IP(9, 5, 0), TOPOLOGY(3, 4, 8, 7),
     PCI_IDS(0x3ea0, 0x3ea1, 0x3ea2, 0x3ea3, 0x3ea4)},
    {PRODUCT("aml", "Amber Lake", gen9, 19), IP(9, 6, 0), TOPOLOGY(3, 4, 8, 7),
     PCI_IDS(0x591c, 0x87c0)},
    {PRODUCT("cml", "Comet Lake", gen9, 20), IP(9, 7, 0), TOPOLOGY(3, 4, 8, 7),
     PCI_IDS(0x9b21, 0x9b41, 0x9ba2, 0x9ba4, 0x9ba5, 0x9ba8, 0x9baa, 0x9bac, 0x9bc2, 0x9bc4, 0x9bc5,
             0x9bc6, 0x9bc8, 0x9bca, 0x9bcc, 0x9be6, 0x9bf6)},
    {PRODUCT("icllp", "Ice Lake", gen11, 26), IP(11, 0, 0), TOPOLOGY(8, 8, 8, 7), .aliases = "icl",
     PCI_IDS(0x8a50, 0x8a51, 0x8a52, 0x8a53, 0x8a54, 0x8a56, 0x8a57, 0x8a58, 0x8a59, 0x8a5a, 0x8a5b,
             0x8a5c, 0x8a5d, 0x8a70, 0x8a71)},
    {PRODUCT("ehl", "Elkhart Lake, Jasper Lake", gen11, 28), IP(11, 2, 0), TOPOLOGY(4, 4, 8, 7),
     .aliases = "jsl",
     PCI_IDS(0x4541, 0x4551, 0x4555, 0x4557, 0x4570, 0x4571, 0x4e51, 0x4e55, 0x4e57, 0x4e61,
             0x4e71)},
    {PRODUCT("tgllp", "Tiger Lake", xe_lp, 29), IP(12, 0, 0), TOPOLOGY(6, 6, 16, 7),
     .aliases = "tgl",
     PCI_IDS(0x9a40, 0x9a49, 0x9a59, 0x9a60, 0x9a68, 0x9a70, 0x9a78, 0x9ac0, 0x9ac9, 0x9ad9,
             0x9af8)},
    {PRODUCT("rkl", "Rocket Lake", xe_lp, 30), IP(12, 1, 0), TOPOLOGY(2, 2, 16, 7),
     PCI_IDS(0x4c80, 0x4c8a, 0x4c8b, 0x4c8c, 0x4c90, 0x4c9a)},
    {PRODUCT("adl-s", "Alder Lake S, Raptor Lake S", xe_lp, 31), IP(12, 2, 0),
     TOPOLOGY(2, 2, 16, 7), .aliases = "adls rpl-s",
     PCI_IDS(0x4680, 0x4682, 0x4688, 0x468a, 0x468b, 0x4690, 0x4692, 0x4693, 0xa780, 0xa781, 0xa782,
             0xa783, 0xa788, 0xa789, 0xa78a, 0xa78b)},
    {PRODUCT("adl-p", "Alder Lake P, Raptor Lake P", xe_lp, 32), IP(12, 3, 0),
     TOPOLOGY(6, 6, 16, 7), .aliases = "adlp rpl-p",
     PCI_IDS(0x4626, 0x4628, 0x462a, 0x46a0, 0x46a1, 0x46a2, 0x46a3, 0x46a6, 0x46a8, 0x46aa, 0x46b0,
             0x46b1, 0x46b2, 0x46b3, 0x46c0, 0x46c1, 0x46c2, 0x46c3, 0xa720, 0xa721, 0xa7a0, 0xa7a1,
             0xa7a8, 0xa7a9, 0xa7aa, 0xa7ab, 0xa7ac, 0xa7ad)},
    {PRODUCT("adl-n", "Alder Lake N", xe_lp_atom, 33), IP(12, 4, 0), TOPOLOGY(2, 2, 16, 7),
     .aliases = "adln", PCI_IDS(0x46d0, 0x46d1, 0x46d2, 0x46d3, 0x46d4)},
    {PRODUCT("dg1", "Iris Xe MAX", xe_lp_discrete, 1210), IP(12, 10, 0), TOPOLOGY(6, 6, 16, 7),
     .discrete = true, PCI_IDS(0x4905, 0x4906, 0x4907, 0x4908, 0x4909)},
    {PRODUCT("dg2", "Alchemist G10", xe_hpg, 1270), IP(12, 55, 8), TOPOLOGY(32, 32, 16, 8),
     .aliases = "dg2-g10 acm-g10 ats-m150", .discrete = true,
     PCI_IDS(0x5690, 0x5691, 0x5692, 0x56a0, 0x56a1, 0x56a2, 0x56be, 0x56bf, 0x56c0, 0x56c2)},
    {PRODUCT("acm-g11", "Alchemist G11", xe_hpg_small, 1270), IP(12, 56, 5), TOPOLOGY(8, 8, 16, 8),
     .aliases = "dg2-g11 ats-m75", .also_runs = "dg2", .discrete = true,
     PCI_IDS(0x5693, 0x5694, 0x5695, 0x56a5, 0x56a6, 0x56b0, 0x56b1, 0x56ba, 0x56bb, 0x56bc, 0x56bd,
             0x56c1)},
    {PRODUCT("acm-g12", "Alchemist G12", xe_hpg, 1270), IP(12, 57, 0), TOPOLOGY(16, 16, 16, 8),
     .aliases = "dg2-g12", .also_runs = "dg2", .discrete = true,
     PCI_IDS(0x5696, 0x5697, 0x56a3, 0x56a4, 0x56b2, 0x56b3)},
    {PRODUCT("pvc", "Ponte Vecchio", xe_hpc, 1271), IP(12, 60, 7), TOPOLOGY(56, 64, 8, 8),
     .discrete = true,
     PCI_IDS(0x0b69, 0x0b6e, 0x0bd5, 0x0bd6, 0x0bd7, 0x0bd8, 0x0bd9, 0x0bda, 0x0bdb, 0x0be0, 0x0be1,
             0x0be5)},
    {PRODUCT("mtl", "Meteor Lake U, Arrow Lake S and U", xe_lpg, 1272), IP(12, 70, 4),
     TOPOLOGY(4, 4, 16, 8), .aliases = "mtl-u mtl-m mtl-s arl-s arl-u",
     PCI_IDS(0x7d40, 0x7d41, 0x7d45, 0x7d60, 0x7d67, 0xb640)},
    {PRODUCT("mtl-h", "Meteor Lake H", xe_lpg, 1272), IP(12, 71, 4), TOPOLOGY(8, 8, 16, 8),
     .aliases = "mtl-p", .also_runs = "mtl", PCI_IDS(0x7d55, 0x7dd5)},
    {PRODUCT("arl-h", "Arrow Lake H", xe_lpg_plus, 1273), IP(12, 74, 4), TOPOLOGY(8, 8, 16, 8),
     PCI_IDS(0x7d51, 0x7dd1)},
    {PRODUCT("bmg", "Battlemage G21", xe2_hpg, 1274), IP(20, 1, 0), TOPOLOGY(20, 20, 8, 8),
     .aliases = "bmg-g21", .discrete = true,
     PCI_IDS(0xe202, 0xe209, 0xe20b, 0xe20c, 0xe20d, 0xe210, 0xe211, 0xe212, 0xe215, 0xe216)},
    {PRODUCT("bmg-g31", "Battlemage G31", xe2_hpg, 1274), IP(20, 2, 0), TOPOLOGY(32, 32, 8, 8),
     .also_runs = "bmg", .discrete = true, PCI_IDS(0xe220, 0xe221, 0xe222, 0xe223)},
    {PRODUCT("lnl", "Lunar Lake", xe2_lpg, 1275), IP(20, 4, 4), TOPOLOGY(8, 8, 8, 8),
     .aliases = "lnl-m", .also_runs = "bmg", PCI_IDS(0x6420, 0x64a0, 0x64b0)},
    {PRODUCT("ptl", "Panther Lake H", xe3, 1300), IP(30, 0, 4), TOPOLOGY(12, 12, 8, 10),
     .aliases = "ptl-h",
     PCI_IDS(0xb080, 0xb081, 0xb082, 0xb083, 0xb084, 0xb085, 0xb086, 0xb087, 0xb08f, 0xb0a0,
             0xb0b0)},
    {PRODUCT("ptl-u", "Panther Lake U", xe3, 1300), IP(30, 1, 0), TOPOLOGY(4, 4, 8, 10),
     .also_runs = "ptl", PCI_IDS(0xb090)},
    {PRODUCT("wcl", "Wildcat Lake", xe3, 1300), IP(30, 3, 1), TOPOLOGY(2, 2, 8, 10),
     .also_runs = "ptl", PCI_IDS(0xfd80, 0xfd81)},
    {PRODUCT("nvl-s", "Nova Lake S", xe3, 1340), IP(30, 4, 4), TOPOLOGY(2, 2, 8, 10),
     .aliases = "nvl-hx nvl-ul", .also_runs = "ptl", PCI_IDS(0xd740, 0xd743, 0xd744)},
    {PRODUCT("nvl-u", "Nova Lake U", xe3, 1340), IP(30, 5, 4), TOPOLOGY(4, 4, 8, 10),
     .aliases = "nvl-h", .also_runs = "ptl", PCI_IDS(0xd741, 0xd742, 0xd745)},
    {PRODUCT("nvl-p", "Nova Lake P", xe3p_lpg, 1360), IP(35, 10, 4), TOPOLOGY(12, 12, 8, 10),
     PCI_IDS(0xd74a, 0xd74b, 0xd750, 0xd751, 0xd752, 0xd753, 0xd754, 0xd755, 0xd756, 0xd757,
             0xd75f)},
    {PRODUCT("cri", "Crescent Island", xe3p_xpc, 1380), IP(35, 11, 0), TOPOLOGY(32, 32, 8, 8),
     .discrete = true, PCI_IDS(0x674c, 0x674d, 0x674e, 0x674f, 0x6750)},
};

const size_t hw_product_count = ARRAY_SIZE(hw_products);

#define GEN7_REASON "no compiler makes zebin for it, and all its contexts share one address space"

static const struct hw_refusal refusals[] = {
    {"Ivy Bridge", "Gen7", GEN7_REASON, PCI_IDS(0x0152, 0x0156, 0x015a, 0x0162, 0x0166, 0x016a)},
    {"Bay Trail", "Gen7", GEN7_REASON, PCI_IDS(0x0f30, 0x0f31, 0x0f32, 0x0f33)},
    {"Haswell", "Gen7.5", GEN7_REASON,
     PCI_IDS(0x0402, 0x0406, 0x040a, 0x040b, 0x040e, 0x0412, 0x0416, 0x041a, 0x041b, 0x041e, 0x0422,
             0x0426, 0x042a, 0x042b, 0x042e, 0x0a02, 0x0a06, 0x0a0a, 0x0a0b, 0x0a0e, 0x0a12, 0x0a16,
             0x0a1a, 0x0a1b, 0x0a1e, 0x0a22, 0x0a26, 0x0a2a, 0x0a2b, 0x0a2e, 0x0c02, 0x0c06, 0x0c0a,
             0x0c0b, 0x0c0e, 0x0c12, 0x0c16, 0x0c1a, 0x0c1b, 0x0c1e, 0x0c22, 0x0c26, 0x0c2a, 0x0c2b,
             0x0c2e, 0x0d02, 0x0d06, 0x0d0a, 0x0d0b, 0x0d0e, 0x0d12, 0x0d16, 0x0d1a, 0x0d1b, 0x0d1e,
             0x0d22, 0x0d26, 0x0d2a, 0x0d2b, 0x0d2e)},
    {"Cherry Trail", "Gen8", "no compiler makes zebin for it",
     PCI_IDS(0x22b0, 0x22b1, 0x22b2, 0x22b3)},
};

static bool has_id(const uint16_t *ids, uint16_t id)
{
    for (; *ids; ids++)
        if (*ids == id)
            return true;
    return false;
}

static bool has_word(const char *words, const char *word)
{
    while (words && *words) {
        size_t length = strcspn(words, " ");

        if (strncmp(words, word, length) == 0 && !word[length])
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

static bool same_release(uint32_t a, uint32_t b)
{
    return HW_IP_ARCHITECTURE(a) == HW_IP_ARCHITECTURE(b) && HW_IP_RELEASE(a) == HW_IP_RELEASE(b);
}

const struct hw_product *hw_product_by_target(const char *target)
{
    for (size_t i = 0; i < hw_product_count; i++)
        if (strcmp(hw_products[i].target, target) == 0 || has_word(hw_products[i].aliases, target))
            return &hw_products[i];
    return NULL;
}

const struct hw_product *hw_product_by_pci_id(uint16_t id)
{
    for (size_t i = 0; i < hw_product_count; i++)
        if (has_id(hw_products[i].pci_ids, id))
            return &hw_products[i];
    return NULL;
}

const struct hw_product *hw_product_by_family(uint32_t product_family)
{
    for (size_t i = 0; i < hw_product_count; i++)
        if (hw_products[i].product_family == product_family)
            return &hw_products[i];
    return NULL;
}

enum hw_match hw_product_match(const struct hw_product *product, struct hw_code_target target)
{
    if (target.ip_version) {
        if (same_release(product->ip_version, target.ip_version))
            return HW_MATCH_EXACT;
        if (product->also_runs &&
            same_release(hw_product_by_target(product->also_runs)->ip_version, target.ip_version))
            return HW_MATCH_RELATIVE;
        return HW_MATCH_NONE;
    }
    if (target.product_family) {
        if (product->product_family != target.product_family)
            return HW_MATCH_NONE;
        return product == hw_product_by_family(target.product_family) ? HW_MATCH_EXACT
                                                                      : HW_MATCH_RELATIVE;
    }
    return product->generation->core_family == target.core_family ? HW_MATCH_RELATIVE
                                                                  : HW_MATCH_NONE;
}

const struct hw_refusal *hw_refusal_by_pci_id(uint16_t id)
{
    for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
        if (has_id(refusals[i].pci_ids, id))
            return &refusals[i];
    return NULL;
}
