/* The generations, for the product table. Everyone else reaches them through a product. */
#pragma once

#include "hw/product.h"

extern const struct hw_generation hw_gen8, hw_gen9, hw_gen9_early, hw_gen9_lp, hw_gen11, hw_xe_lp,
    hw_xe_lp_atom, hw_xe_lp_discrete, hw_xe_hpg, hw_xe_hpg_small, hw_xe_lpg, hw_xe_lpg_plus,
    hw_xe_hpc, hw_xe2_lpg, hw_xe2_hpg, hw_xe3, hw_xe3p_lpg, hw_xe3p_xpc;
